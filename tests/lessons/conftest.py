"""Lets `pytest tests/lessons` grade the exercises."""

from pathlib import Path

from nncourse.course import Course
from nncourse.judge.plugin import PlainPytest


def pytest_addoption(parser):
    parser.addoption("--exercises", metavar="DIR", help="the folder to grade")
    parser.addoption("--seed", type=int, default=0, help="draws the checks' inputs")


def pytest_configure(config):
    config.pluginmanager.register(PlainPytest(config, Course(Path(__file__).parents[2])))
