# Short ways to call course.py, which installs what it needs. `make` alone starts the course.
PYTHON ?= python3
COURSE := $(PYTHON) course.py
COMMANDS := watch check list report reset doctor notebooks jupyter submit update
MAKEFLAGS += --no-print-directory

.PHONY: help $(COMMANDS)

$(COMMANDS):
	@$(COURSE) $@ $(LESSON) $(ARGS)

help:
	@echo "make              grade on every save"
	@echo "make LESSON       grade one lesson; \`make list\` names them"
	@echo "make run-LESSON   run it as a script, with pictures"
	@echo "make hint-LESSON  the next hint"
	@echo "make COMMAND      $(COMMANDS); options go in ARGS='...'"

run-%:
	@$(COURSE) run $* $(ARGS)

hint-%:
	@$(COURSE) hint $* $(ARGS)

.DEFAULT:
	@$(COURSE) check $@ $(ARGS)
