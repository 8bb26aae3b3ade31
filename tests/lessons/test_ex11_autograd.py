"""What `fit` does: automatic gradients and optimizers."""

import contextlib

import numpy as np
import probes_ex11
from probes_ex11 import add, blend, matmul, multiply, relu, tanh, total

from nncourse import datasets
from nncourse.checks import describe, expect, probes, task
from nncourse.checks.expect import measured_slopes

HINTS = {
    "unbroadcast": [
        "Broadcasting copies along some axes, so going back means summing along just those.",
        "There are two kinds: leading axes that `shape` lacks, and axes where its size is 1.",
        "Sum over axis 0 until as many axes are left as `shape` has. Then sum over each axis "
        "where `shape` has a 1, with `keepdims=True`.",
    ],
    "add_backward": [
        "If one entry of a rises by 0.001, how much do the entries of a + b that it is in rise?",
        "Both inputs get the slope as it is, but each in its own shape: use `unbroadcast`.",
    ],
    "multiply_backward": [
        "If a rises by 0.001, then a * b rises by 0.001 * b.",
        "Multiply the slope by the other input first, and `unbroadcast` that product.",
    ],
    "matmul_backward": [
        "a[i, j] goes into out[i, k] for every k, multiplied by b[j, k]. Write out that sum.",
        "Each result is a matrix product of the slope and the other input. The slope is (n, m): "
        "which order and which transpose give (n, d)? Which give (d, m)?",
    ],
    "tanh_backward": [
        "Follow `square_backward`, at the top of the file. Lesson 3 has the derivative of tanh.",
        "It is 1 - tanh(a) ** 2. Note that `a` is the input of tanh, and not its output.",
    ],
    "relu_backward": [
        "Draw ReLU. How steep is it to the right of 0, and to the left?",
        "The slope passes where the input was above 0, and is 0 elsewhere. `a > 0` says where.",
    ],
    "sum_backward": [
        "If any one entry rises by 0.001, how much does the sum rise?",
        "Every entry gets the same number, the sum's slope. The result must have a's shape.",
    ],
    "Tape": [
        "Going back, you will need each step's operation, its input nodes and its output node.",
        "Keep a dict from node to slope, starting with 1 for the loss. Take the steps from last "
        "to first, and skip any whose output is not in the dict.",
        "A rule gives a share for each input. Add it to what the dict has for that input so far, "
        "`slopes.get(node, 0)`, with `+` and not `+=`, which would change a rule's array.",
    ],
    "network_loss": [
        "Write it in plain NumPy first. Then turn each operation into a call of `tape.apply`.",
        "The square of a matrix's entries is np.multiply with the same node twice. Never take "
        "`.value`: the tape cannot see what you do with it.",
        "Loop over `range(0, len(weights), 2)`. Keep a node for the total of the squares, which "
        "starts as `tape.leaf(0)`.",
    ],
    "Momentum": [
        "There are two formulas. What the first one gives is needed again in the next step.",
        "Store the new velocity in `self.velocity`, and then use it to move the weight.",
    ],
    "RMSprop": [
        "As in Momentum, update what is stored first, and then move.",
        "`self.square` becomes an array, with an average for each entry. Use `np.sqrt`.",
    ],
    "Adam": [
        "It must remember three things: two running averages, and how many steps it has made.",
        "The mean follows RMSprop's first formula, with the slope in place of its square. "
        "If a figure is 0.1 times what it should be, how do you put it right?",
        "Count from t = 1. Divide each average by its own 1 - keep ** t, into local variables. "
        "The move is rate * mean / (sqrt(square) + EPSILON), with those two.",
    ],
    "batches": [
        "Shuffle once, with `rng.permutation`, and cut the result into slices.",
        "`range(0, count, batch_size)` gives the starts. A slice may run past the end.",
    ],
    "train": [
        "Use a loop over epochs, and inside it a loop over `batches(...)`. `x[rows]` is a batch.",
        "`zip(optimizers, weights, slopes)` lines up the three lists. Build a new list of weights "
        "from what each `step` returns, and use that for the next batch.",
    ],
    "learn_digits": [
        "You have the parts: `new_weights`, an optimizer for each array, and `train`.",
        "`make run-autograd` shows which rates suit which optimizer, before this task is done.",
        "Use a hidden layer of 50 to 75 units. Large moves get near fast, and small ones settle: "
        "try calling `train` for one epoch at a time, with a lower rate each time.",
    ],
    "overwritten_slope": [
        "There are two steps, and x is an input three times. What is each of its shares?",
        "The tape goes from the last step to the first. Which share is stored last?",
    ],
    "momentum_top_speed": [
        "Work out the velocity after one, two and three steps.",
        "It stops growing when velocity = 0.9 * velocity + 1.",
    ],
    "loss_times_100": [
        "Every slope becomes 100 times as large.",
        "Put 100 * slope into each optimizer's formulas. Where does the 100 cancel?",
    ],
}
KINDS = {
    "overwritten_slope": "question",
    "momentum_top_speed": "question",
    "loss_times_100": "question",
}
MEASURED = 1e-4  # a tolerance that leaves room for the error of finite differences
BY_NUDGING = "The expected slope was measured, by nudging that entry."
BROADCASTS = [
    ((5, 3), (3,)),
    ((3,), (5, 3)),
    ((4, 1), (1, 3)),
    ((3, 3), (3, 1)),
    ((3, 3), (3,)),
    ((), (2, 3)),
    ((2, 4, 3), (4, 1)),
    ((1, 3, 1), (2, 2, 3, 4)),
    ((1, 3), (3,)),
    ((), ()),
]
PARAMETERS, ROWS = 60_000, 15_000


def draw(rng, shape):
    """Both signs, and no entry near 0, where ReLU has its corner."""
    return np.asarray(rng.uniform(0.3, 1.5, shape) * rng.choice([-1, 1], shape))


@task("unbroadcast", points=2)
def test_each_entry_gets_the_total_of_its_copies(student, rng):
    for pair in BROADCASTS:
        slope = draw(rng, np.broadcast_shapes(*pair))
        for shape in pair:
            (expected,) = measured_slopes(np.positive, [np.zeros(shape)], slope)
            what = f"From {slope.shape} back to {shape}, the result"
            squeezed = tuple(size for size in shape if size != 1)
            shapes = {
                squeezed: "An axis of size 1 is lost. A sum keeps its axis with `keepdims=True`.",
                slope.shape: "That is still the shape of `slope`.",
            }
            result = expect.array(student.unbroadcast(slope, shape), shape, what, shapes)
            mistakes = {
                "That is the mean of the copies' slopes. Every copy adds to the loss: sum them.": (
                    expected * expected.size / slope.size
                )
            }
            if slope.shape == (3, 3) and shape == (3,):
                mistakes["That sums along the wrong axis. Shapes line up from the right."] = (
                    slope.sum(axis=1)
                )
            expect.close(result, expected, what, mistakes, BY_NUDGING, MEASURED)


def expect_rule(rule, operation, formula, slope, inputs, mistakes=None):
    """Compare a rule with finite differences. `mistakes` has a wrong slope for each input."""
    result, names = rule(slope, *inputs), "ab"[: len(inputs)]
    assert len(inputs) > 1 or not isinstance(result, np.ndarray | float), (
        f"The rule for {formula} returned {describe(result)}. "
        "Every rule returns a list, even of one slope: put it in square brackets."
    )
    shares = expect.parts(result, *[f"slope of {name}" for name in names])
    expected = measured_slopes(operation, inputs, slope)
    for at, name in enumerate(names):
        sizes = " and ".join(f"{n} {value.shape}" for n, value in zip(names, inputs, strict=True))
        what = f"In {formula}, with {sizes}, the slope of {name}"
        shapes = {
            slope.shape: "That is the output's shape. A slope has the shape of its own array."
        }
        share = expect.array(shares[at], inputs[at].shape, what, shapes)
        known = {cause: slopes[at] for cause, slopes in (mistakes or {}).items()}
        if expect.matches(share, measured_slopes(operation, inputs)[at], MEASURED):
            known["The output's slope is left out. The chain rule multiplies by it."] = share
        expect.close(share, expected[at], what, known, BY_NUDGING, MEASURED)


@task("add_backward", points=1)
def test_the_rule_for_a_sum_of_two_arrays(student, rng):
    for pair in [((2, 3), (2, 3)), *BROADCASTS]:
        slope, inputs = draw(rng, np.broadcast_shapes(*pair)), [draw(rng, s) for s in pair]
        means = [s * s.size / slope.size for s in measured_slopes(add, inputs, slope)]
        mistakes = {"That is the mean of the copies' slopes. Sum them.": means}
        expect_rule(student.add_backward, add, "a + b", slope, inputs, mistakes)


@task("multiply_backward", points=1)
def test_the_rule_for_a_product(student, rng):
    for pair in [((2, 3), (2, 3)), *BROADCASTS]:
        slope, (a, b) = draw(rng, np.broadcast_shapes(*pair)), [draw(rng, s) for s in pair]
        own = "Each input's slope was multiplied by that input itself. How fast does a * b change?"
        mistakes = {own: [slope * a, slope * b]}
        expect_rule(student.multiply_backward, multiply, "a * b", slope, [a, b], mistakes)


@task("matmul_backward", points=2)
def test_the_rule_for_a_matrix_product(student, rng):
    slope, a, b = draw(rng, (3, 3, 3))
    right = measured_slopes(matmul, [a, b], slope)
    mistakes = {
        "That is the rule for `*`. In `@`, each entry goes into a whole row or column.": (
            slope * b,
            slope * a,
        ),
        "A transpose is missing, which square arrays hide. Try shapes that all differ.": (
            slope @ b,
            a @ slope,
        ),
        "The factors are in the wrong order. Try shapes that all differ.": (
            b.T @ slope,
            slope @ a.T,
        ),
        "That is the transpose of the right answer.": [share.T for share in right],
        "The two slopes are swapped: that of a comes first.": right[::-1],
        "That is divided by the number of rows. Any mean belongs to the loss, not to this rule.": [
            share / 3 for share in right
        ],
    }
    expect_rule(student.matmul_backward, matmul, "a @ b", slope, [a, b], mistakes)
    for n, d, m in [(5, 3, 2), (1, 4, 3), (4, 2, 1)]:
        inputs = [draw(rng, (n, d)), draw(rng, (d, m))]
        expect_rule(student.matmul_backward, matmul, "a @ b", draw(rng, (n, m)), inputs)


@task("tanh_backward", points=1)
def test_the_rule_for_tanh(student, rng):
    for shape in [(4, 3), (5,), ()]:
        slope, a = draw(rng, shape), draw(rng, shape)
        h = np.tanh(a)
        mistakes = {
            "That treats a as the output of tanh. It is the input.": [slope * (1 - a**2)],
            "That is the form of the sigmoid's derivative.": [slope * h * (1 - h)],
            "The square is missing from the derivative.": [slope * (1 - h)],
        }
        expect_rule(student.tanh_backward, tanh, "tanh(a)", slope, [a], mistakes)


@task("relu_backward", points=1)
def test_the_rule_for_relu(student, rng):
    for shape in [(8, 5), (5,), ()]:
        slope, a = draw(rng, shape), draw(rng, shape)
        mistakes = {
            "That goes by the sign of the slope. The sign of the input decides.": [relu(slope)],
            "That multiplies by ReLU itself. How steep is ReLU?": [slope * relu(a)],
            "Every slope passed, but ReLU is flat where its input is negative.": [slope],
        }
        expect_rule(student.relu_backward, relu, "relu(a)", slope, [a], mistakes)
    (share,) = expect.parts(student.relu_backward(draw(rng, 3), np.zeros(3)), "slope of a")
    what = "In relu(a), where a is exactly 0, the slope of a"
    expect.close(share, np.zeros(3), what, otherwise="The docstring counts that point as flat.")


@task("sum_backward", points=1)
def test_the_rule_for_the_sum_of_all_entries(student, rng):
    for shape in [(4, 3), (5,), (2, 1, 3), ()]:
        slope, a = draw(rng, ()), draw(rng, shape)
        mistakes = {
            "That is the rule for a mean. A sum does not divide.": [np.full(shape, slope / a.size)],
            "That multiplies by a. How fast a sum changes does not depend on a.": [slope * a],
        }
        expect_rule(student.sum_backward, total, "sum(a)", slope, [a], mistakes)


class Graph:
    """Leaves, and steps (operation, *inputs). Nodes are numbered: the leaves, then the steps."""

    def __init__(self, leaves, steps):
        self.leaves, self.steps = [np.asarray(leaf, dtype=float) for leaf in leaves], steps

    def values(self, *leaves):
        values = list(leaves or self.leaves)
        for operation, *inputs in self.steps:
            values.append(operation(*[values[at] for at in inputs]))
        return values

    def slopes(self, loss=-1):
        return measured_slopes(lambda *leaves: self.values(*leaves)[loss], self.leaves)

    def __str__(self):
        leaves = [
            f"n{at} {leaf.shape}" if leaf.shape else f"n{at} = {leaf:g}"
            for at, leaf in enumerate(self.leaves)
        ]
        steps = [
            f"n{at} = {operation.__name__}({', '.join(f'n{i}' for i in inputs)})"
            for at, (operation, *inputs) in enumerate(self.steps, len(leaves))
        ]
        return f"With {', '.join(leaves + steps)}".replace("total(", "sum(")


class Recording:
    """A graph, carried out on the student's tape."""

    def __init__(self, student, graph):
        self.graph, self.rules = graph, student.hold(probes_ex11.MeasuredRules)
        self.tape = student.Tape(self.rules)
        self.nodes = [self.tape.leaf(leaf) for leaf in graph.leaves]
        values, apply = graph.values(), self.tape.apply
        for operation, *inputs in graph.steps:
            node = apply(operation, *[self.nodes[at] for at in inputs])
            value = student.probe(probes_ex11.value_of, node)
            assert value is not None, f"`apply` returned {describe(node)}; expected a Node."
            what = f"After {operation.__name__}, the output's value"
            expect.close(value, values[len(self.nodes)], what)
            self.nodes.append(node)

    def expect_slopes(self, expected, loss=-1, mistakes=None):
        """`expected` has the slopes of the first nodes. `mistakes` has wrong ones of node 0."""
        asked, loss = self.nodes[: len(expected)], loss % len(self.nodes)
        result = self.tape.gradients(self.nodes[loss], asked)
        result = expect.items(result, len(asked), "node asked for", "The result of `gradients`")
        for at, slope in enumerate(expected):
            what = f"{self.graph} and the loss n{loss}, the slope of n{at}"
            known = mistakes if at == 0 else None
            expect.close(result[at], slope, what, known, tolerance=MEASURED)


def random_step(rng, operation, values):
    """Inputs whose shapes suit the operation. The newest node is favoured, so chains grow deep."""
    while True:
        inputs = list(rng.integers(len(values), size=operation.__code__.co_argcount))
        if rng.random() < 0.5:
            inputs[0] = len(values) - 1
        if operation is not matmul or all(np.ndim(values[at]) == 2 for at in inputs):
            with contextlib.suppress(ValueError):
                operation(*[values[at] for at in inputs])
                return operation, *inputs


def random_graph(rng):
    """Every operation, on arrays that broadcast. All steps reach the loss, some by two routes."""
    shapes = [(3, 2), (2, 2), (2,), (3, 1), (), (1, 2)]
    while True:
        graph = Graph([draw(rng, shape) for shape in shapes], [])
        for operation in rng.permutation([add, multiply, multiply, matmul, tanh, relu, blend]):
            graph.steps.append(random_step(rng, operation, graph.values()))
        made = range(len(shapes), len(shapes) + len(graph.steps))
        used = {at for _, *inputs in graph.steps for at in inputs}
        graph.steps.append((total, rng.choice(made)))
        for end in (at for at in made if at not in used):
            loss = len(shapes) + len(graph.steps) - 1
            graph.steps += [(total, end), (add, loss, loss + 1)]
        sizes = np.abs(np.concatenate([np.ravel(value) for value in graph.values()]))
        # Finite differences are poor beside ReLU's corner, and on large numbers.
        if sizes.max() < 30 and sizes[sizes > 0].min() > 1e-3:
            return graph


@task("Tape", points=4)
def test_slopes_pass_back_along_a_chain(student, rng):
    a, b, c = rng.permutation([2, 3, 5])
    Recording(student, Graph([a, b], [(multiply, 0, 1)])).expect_slopes(
        [b, a], mistakes={"Nothing reached it. The loss's own slope starts at 1.": 0}
    )
    chain = Graph([a, b, c], [(multiply, 0, 1), (multiply, 3, 2)])
    mistakes = {
        "Nothing reached it through n3. Are the steps taken from last to first?": 0,
        "That is the first step's rule alone. Give each rule the slope of its own output.": b,
    }
    Recording(student, chain).expect_slopes([b * c, a * c, a * b, c, 1], mistakes=mistakes)


@task("Tape")
def test_a_node_used_twice_gets_both_shares(student, rng):
    a, b, c = rng.permutation([2, 3, 7])
    one = "That is the share from one use of n0. A node that is used twice gets both, added up."
    two_steps = Graph([a, b, c], [(multiply, 0, 1), (multiply, 0, 2), (add, 3, 4)])
    mistakes = {one: b, f"{one} ": c}  # the space makes it a second key
    Recording(student, two_steps).expect_slopes([b + c, a, a], mistakes=mistakes)
    square = Graph([b], [(multiply, 0, 0)])
    Recording(student, square).expect_slopes([2 * b], mistakes={one: b})


@task("Tape")
def test_each_rule_runs_once_and_its_results_are_left_alone(student, rng):
    graph = Graph([draw(rng, 3)], [(tanh, 0), (add, 1, 1), (multiply, 2, 1), (total, 3)])
    recording = Recording(student, graph)
    recording.tape.gradients(recording.nodes[-1], recording.nodes[:2])
    calls, is_changed = student.probe(probes_ex11.use_of, recording.rules)
    assert calls.get("tanh", 0) <= 1, (
        f"{graph}, the rule for tanh ran {calls['tanh']} times; expected once. Collect all of a "
        "node's shares before passing them on, or the work can double with each layer."
    )
    assert not is_changed, (
        "An array that a rule returned was changed afterwards, as `+=` would do. The rule for "
        "a + b may give both inputs the very same array, so add shares into a new one."
    )


@task("Tape")
def test_a_tape_can_be_asked_again_and_about_any_node(student, rng):
    steps = [(multiply, 0, 0), (total, 2), (tanh, 0), (total, 4)]
    graph = Graph([draw(rng, 3), draw(rng, (2, 3))], steps)
    recording = Recording(student, graph)
    first, last = graph.slopes(3), graph.slopes(5)
    mistakes = {"That is the slope for n5. Start from `loss`, not from the last step.": last[0]}
    recording.expect_slopes(first, 3, mistakes)
    for loss, slopes in [(3, first), (5, last)]:
        mistakes = {
            "The slopes of the first call were added in again. Start each call afresh.": (
                first[0] + slopes[0]
            ),
            "The first call was right, but this one gave 0. Keep the steps as they were.": (
                np.zeros(3)
            ),
            "That is the slope for the loss of the call before.": first[0],
        }
        recording.expect_slopes(slopes, loss, mistakes)


@task("Tape")
def test_random_graphs_agree_with_finite_differences(student, rng):
    for _ in range(8):
        graph = random_graph(rng)
        Recording(student, graph).expect_slopes(graph.slopes())


def cross_entropy(scores, y):
    return -np.sum(y * probes_ex11.log_probabilities(scores)) / len(y)


def squares(arrays):
    return sum(np.sum(array**2) for array in arrays)


def loss_of(weights, x, y, penalty):
    scores = probes_ex11.layer_outputs(weights, x)[-1]
    return cross_entropy(scores, y) + penalty * squares(weights[::2])


@task("network_loss", points=2)
def test_the_tape_holds_the_whole_loss_of_a_network_on_digits(student, rng):
    x, y = datasets.load_mnist_rows(200)[0]
    rows = rng.permutation(200)[:6]
    x, y = x[rows].astype(float) - 0.13, y[rows].astype(float)  # centred, so some are negative
    penalty = rng.uniform(0.01, 0.03)
    for sizes in ([784, 7, 10], [784, 10], [784, 8, 6, 10]):
        weights = []
        for inputs, units in zip(sizes[:-1], sizes[1:], strict=True):
            weights += [rng.normal(0, 2 / np.sqrt(inputs), (inputs, units)), draw(rng, units)]
        *nodes, x_node, y_node, penalty_node = [
            student.hold(probes_ex11.Node, value) for value in (*weights, x, y, penalty)
        ]
        tape = student.hold(probes_ex11.Tape)
        loss = student.network_loss(tape, nodes, x_node, y_node, penalty_node)
        value = student.probe(probes_ex11.value_of, loss)
        assert value is not None, f"The result is {describe(loss)}; expected the loss's node."

        scores, linear = probes_ex11.layer_outputs(weights, x)[-1], x
        for matrix, bias in zip(weights[::2], weights[1::2], strict=True):
            linear = linear @ matrix + bias
        fit, cost = cross_entropy(scores, y), penalty * squares(weights[::2])
        mistakes = {
            "That is the cross-entropy alone. Add the penalty.": fit,
            "The biases are in the penalty. Leave them out.": fit + penalty * squares(weights),
            "Only the last W is in the penalty.": fit + penalty * squares(weights[-2:-1]),
            "The squares were not multiplied by `penalty`.": fit + cost / penalty,
            "The last layer has a ReLU too. Its scores must be free to go below 0.": (
                cross_entropy(relu(scores), y) + cost
            ),
            "A ReLU comes before the first layer, and loses the negative inputs.": (
                loss_of(weights, relu(x), y, penalty)
            ),
            "There is no ReLU between the layers.": cross_entropy(linear, y) + cost,
            "`cross_entropy` takes the scores first, then y.": cross_entropy(y, scores) + cost,
        }
        expect.close(value, fit + cost, f"With layers of sizes {sizes}, the loss", mistakes)

        for at, node in enumerate(nodes):
            moved = [*weights[:at], weights[at] * 1.5 + 0.01, *weights[at + 1 :]]
            replayed = student.probe(probes_ex11.replayed, loss, node, moved[at])
            assert replayed is not None and expect.matches(
                replayed, loss_of(moved, x, y, penalty)
            ), (
                f"The loss is right, but the recorded steps do not give it when weights[{at}] "
                "changes, so its slope would be wrong. The tape sees only what goes through "
                "`tape.apply`, and nothing that is worked out from a `.value`."
            )


def discounted(history, keep):
    """The sum of all the entries, each multiplied by `keep` once for every step since."""
    return sum(keep**age * entry for age, entry in enumerate(reversed(history)))


def average(history, keep):
    return (1 - keep) * discounted(history, keep)


def corrected(history, keep):
    return discounted(history, keep) / discounted(np.ones(len(history)), keep)


def expect_moves(student, kind, settings, directions):
    """Follow two optimizers for five steps: one with its defaults, and one with `settings`.

    A step changes the weight by -rate times a direction. From all the slopes so far,
    `directions(slopes, *settings)` gives the right direction, and a dict of known wrong ones.
    """
    rng, rate = student.rng, round(student.rng.uniform(0.2, 0.6), 2)
    # The two take turns, so that anything that they share shows up.
    optimizers = [(kind(rate), (), (2, 3)), (kind(rate, *settings), settings, (4,))]
    histories = [[], []]
    for count in range(1, 6):
        for (optimizer, given, shape), slopes in zip(optimizers, histories, strict=True):
            slopes.append(draw(rng, shape) * 3)
            weight = draw(rng, shape)
            name = f"{kind.__name__}({', '.join(map(str, [rate, *given]))})"
            result = optimizer.step(weight.copy(), slopes[-1])
            assert result is not None, "`step` returned None; expected the new weight."
            result = expect.array(result, shape, "The new weight")
            right, wrong = directions(slopes, *given)
            mistakes = {cause: -rate * direction for cause, direction in wrong.items()} | {
                "That goes uphill. Subtract the move.": rate * right,
                "The rate is left out.": -right,
                "`step` returned the move alone. Return the new weight.": -rate * right - weight,
                "The weight did not move.": np.zeros(shape),
            }
            if given:
                mistakes["That uses the default `keep`, not the one that was given."] = (
                    -rate * directions(slopes)[0]
                )
            what = f"In step {count} of {name}, the change in the weight"
            expect.close(result - weight, -rate * right, what, mistakes, tolerance=MEASURED)


def expect_care_near_zero(optimizer):
    result = optimizer.step(np.zeros(3), np.array([0, 1e-9, -1e-9]))
    assert np.isfinite(result).all(), (
        "A slope of 0 gave a weight of nan, from 0 / 0. Add EPSILON to what you divide by."
    )
    assert result[0] == 0 and result[1] < 0 < result[2], (
        f"Slopes of 0, 1e-9 and -1e-9 moved the weights by {describe(result)}; expected no move, "
        "and two small moves downhill."
    )


@task("Momentum", points=1)
def test_momentum_moves_by_all_the_slopes_so_far(student):
    def directions(slopes, keep=0.9):
        return discounted(slopes, keep), {
            "That is the newest slope alone. Store the velocity in `self`.": slopes[-1],
            "That is a running average. Here the slope is added whole.": average(slopes, keep),
            "That is the old velocity. Update it before the move.": (
                discounted(slopes[:-1], keep) + 0 * slopes[-1]
            ),
            "That remembers the last slope only. Store the velocity.": discounted(
                slopes[-2:], keep
            ),
        }

    expect_moves(student, student.Momentum, (0.6,), directions)


@task("RMSprop", points=1)
def test_rmsprop_divides_by_the_size_of_recent_slopes(student):
    def directions(slopes, keep=0.9):
        slope, squared = slopes[-1], np.square(slopes)
        square = average(squared, keep)
        return slope / np.sqrt(square), {
            "That divides by the average itself. Take its root.": slope / square,
            "Earlier slopes are forgotten. Store the average in `self`.": (
                slope / np.sqrt(average(squared[-1:], keep))
            ),
            "The new square is not multiplied by 1 - keep.": (
                slope / np.sqrt(discounted(squared, keep))
            ),
            "That has one average for the whole array. Each entry needs its own.": (
                slope / np.sqrt(square.mean())
            ),
        }

    expect_moves(student, student.RMSprop, (0.6,), directions)
    expect_care_near_zero(student.RMSprop(0.1))


@task("Adam", points=2)
def test_adam_moves_by_two_corrected_averages(student):
    def directions(slopes, keep_mean=0.9, keep_square=0.999):
        squared = np.square(slopes)
        raw_mean, raw_root = average(slopes, keep_mean), np.sqrt(average(squared, keep_square))
        mean, root = corrected(slopes, keep_mean), np.sqrt(corrected(squared, keep_square))
        stored = np.zeros((2, *slopes[0].shape))
        for t, slope in enumerate(slopes, 1):
            for at, keep in enumerate((keep_mean, keep_square)):
                stored[at] = (keep * stored[at] + (1 - keep) * slope ** (at + 1)) / (1 - keep**t)
        lag_mean, lag_square = 1 - keep_mean ** len(slopes), 1 - keep_square ** len(slopes)
        return mean / root, {
            "The correction is wrong. It must enlarge each average, by that one's own `keep`.": (
                raw_mean * lag_mean / (raw_root * np.sqrt(lag_square))
            ),
            "Neither average is corrected for its start at 0.": raw_mean / raw_root,
            "The average of the squares is not corrected for its start at 0.": mean / raw_root,
            "The mean is not corrected for its start at 0.": raw_mean / root,
            "That divides by the average of the squares. Take its root.": mean / root**2,
            "That moves by the newest slope, where Adam takes the mean.": slopes[-1] / root,
            "That is the correction for t = 1. Count the steps.": (
                raw_mean / (1 - keep_mean) / raw_root * np.sqrt(1 - keep_square)
            ),
            "The corrected averages were stored, and so corrected again. Store the plain ones.": (
                stored[0] / np.sqrt(stored[1])
            ),
        }

    first = student.Adam(0.1).step(np.zeros(2), np.ones(2))
    assert not (isinstance(first, np.ndarray) and np.isnan(first).any()), (
        "Adam's first step gave nan. Is something divided by 0? In the first step t is 1: "
        "with t = 0, 1 - keep ** t would be 0."
    )
    expect_moves(student, student.Adam, (0.6, 0.8), directions)
    expect_care_near_zero(student.Adam(0.1))


@task("batches", points=1)
def test_every_row_is_dealt_once(student, rng):
    for count, size, sizes in [(40, 10, [10] * 4), (23, 5, [5, 5, 5, 5, 3]), (3, 8, [3])]:
        result = student.batches(count, size, rng)
        assert isinstance(result, list | tuple | np.ndarray), (
            f"The result is {describe(result)}; expected a list of arrays."
        )
        dealt = [expect.integers(expect.array(b, (None,), "A batch"), "A batch") for b in result]
        found = [len(batch) for batch in dealt]
        cause = "The rows that are left over are dropped." if found == sizes[:-1] else ""
        if len(found) == size:
            cause = f"That is {size} batches, not batches of {size} rows."
        assert found == sizes, f"The batches have sizes {found}; expected {sizes}. {cause}"
        rows = np.concatenate(dealt)
        missing = np.setdiff1d(np.arange(count), rows)
        assert not missing.size, f"Row {missing[0]} is in no batch. Deal every row, and none twice."


@task("batches")
def test_the_generator_decides_the_order(student, rng):
    def deal(source):
        return [list(batch) for batch in student.batches(60, 20, source)]

    assert all(max(batch) - min(batch) >= 20 for batch in deal(rng)), (
        "A batch holds a block of neighbouring rows. Shuffle all the rows before you cut them up."
    )
    expect.repeatable(deal, rng)


@task("train", points=2)
def test_each_batch_moves_every_weight_by_its_own_optimizer(student, rng):
    count, epochs, size, rates = 23, 3, 10, [0.5, 0.2, 0.9]
    x, y = np.arange(count)[:, None] + np.zeros(4), np.arange(count)[:, None] + np.ones(2)
    weights = [draw(rng, shape) for shape in [(4, 2), (2,), (2,)]]
    gradients = student.hold(probes_ex11.Gradients, rng)
    optimizers = [student.hold(probes_ex11.Optimizer, rate) for rate in rates]
    result = student.train(gradients, weights, optimizers, x, y, epochs, size, rng)
    last, losses = expect.parts(result, "weights", "losses")

    calls = student.probe(probes.attribute, gradients, "calls")
    sizes = [len(call[1]) for call in calls]
    assert sizes == [10, 10, 3] * epochs, (
        f"`gradients` was given batches of sizes {sizes[:12]}; expected {[10, 10, 3] * epochs}, "
        "for 3 epochs of 23 rows."
    )
    for number, (seen, x_batch, y_batch, _, slopes) in enumerate(calls, 1):
        assert len(y_batch) != count, "`gradients` was given a batch of x, but the whole of y."
        assert x_batch.shape[1:] == (4,) and expect.matches(y_batch, x_batch[:, :2] + 1), (
            "`gradients` was not given some rows of x and then the same rows of y."
        )
        seen = expect.items(seen, 3, "array", "The list of weights given to `gradients`")
        for at in range(3):
            mistakes = {
                "Those are the starting weights. Call `step` after every batch, inside that loop, "
                "and keep what it returns.": calls[0][0][at]
            }
            otherwise = "Each array should have had one step of its own optimizer for each batch."
            what = f"In batch {number}, weights[{at}]"
            expect.close(seen[at], weights[at], what, mistakes, otherwise)
        weights = [w - r * s / number for w, r, s in zip(weights, rates, slopes, strict=True)]

    orders = np.concatenate([call[1][:, 0] for call in calls]).reshape(epochs, count)
    assert (np.sort(orders) == np.arange(count)).all(), "An epoch did not use every row once."
    assert len(np.unique(orders, axis=0)) == epochs, (
        "Two epochs had the same batches. Deal the rows again in each epoch."
    )
    for at, found in enumerate(expect.items(last, 3, "array", "The list of weights")):
        otherwise = "Return the weights as they are after the last step."
        expect.close(found, weights[at], f"In the result, weights[{at}]", otherwise=otherwise)
    shapes = {(epochs,): "That is one for each epoch, or one epoch's. Keep every batch's loss."}
    losses = expect.array(losses, (len(calls),), "The list of losses", shapes)
    expect.close(losses, [call[3] for call in calls], "The loss")


def expect_network(weights, what):
    assert isinstance(weights, list | tuple) and all(isinstance(w, np.ndarray) for w in weights), (
        f"{what} is {describe(weights)}; expected only the list [W1, b1, W2, b2, ...]."
    )
    assert weights and len(weights) % 2 == 0, (
        f"{what} has {len(weights)} arrays; expected a W and a b for each layer."
    )
    assert all(np.isfinite(w).all() for w in weights), (
        "The weights hold nan or inf. Does the loss grow as it trains? If so, lower the rate."
    )
    width = 784
    for at in range(0, len(weights), 2):
        units = 10 if at == len(weights) - 2 else None
        width = expect.array(weights[at], (width, units), f"weights[{at}]").shape[1]
        expect.array(weights[at + 1], (width,), f"weights[{at + 1}]")
    parameters = sum(w.size for w in weights)
    assert parameters <= PARAMETERS, (
        f"The network has {parameters:,} weights and biases; the budget is {PARAMETERS:,}."
    )


@task("learn_digits", seconds=120)
def test_training_starts_from_a_network_within_the_budget(student, rng):
    weights = student.probe(probes_ex11.first_weights, student.learn_digits, rng)
    assert weights is not None, (
        "The argument `gradients` was never called. Train with it: it counts the rows."
    )
    expect_network(weights, "The first argument of `gradients`")


def accuracy_on_unseen_digits(student):
    gradients = student.hold(probes_ex11.Backpropagation)
    x, y = (student.hold(probes_ex11.digits, part) for part in (0, 1))
    weights = student.learn_digits(gradients, x, y, student.rng)
    expect_network(weights, "The result")
    rows = student.probe(probes.attribute, gradients, "rows")
    assert rows <= ROWS, f"`gradients` was given {rows:,} rows in all; the budget is {ROWS:,}."
    x_test, y_test = datasets.load_mnist_rows()[1]
    scores = probes_ex11.layer_outputs([w.astype("float32") for w in weights], x_test)[-1]
    return np.mean(scores.argmax(axis=1) == y_test.argmax(axis=1))


@task("learn_digits", points=2, training=True, seconds=120)
def test_the_network_reads_most_digits(student):
    accuracy = student.shared(accuracy_on_unseen_digits)
    message = (
        f"The network reads {accuracy:.1%} of unseen digits; expected at least 85%. "
        "Are these the weights that `train` returned? If so, print its losses, and try a rate 10 "
        "times larger or smaller."
    )
    student.at_least("test accuracy", accuracy, 0.85, message)


@task("learn_digits", points=1, training=True, seconds=120, tier=True)
def test_the_network_reads_digits_well(student):
    accuracy = student.shared(accuracy_on_unseen_digits)
    message = f"The network reads {accuracy:.1%} of unseen digits. Reach 91%."
    student.at_least("test accuracy, upper tier", accuracy, 0.91, message)


@task("overwritten_slope")
def test_the_last_share_to_be_stored_wins(student):
    wrong = {
        "a": "7 is the true slope, the total of three shares. This tape keeps only one of them.",
        "b": "6 is the two shares from x * x added up, but this tape does not add those either.",
        "d": "1 is the share from the addition. Going backward, that step comes first, not last.",
    }
    expect.choice(student.overwritten_slope(), "c", wrong)


@task("momentum_top_speed")
def test_the_velocity_levels_off(student):
    wrong = {
        "a": "That is the first move. After it, 0.9 of the old velocity is added to each slope.",
        "c": "That would be so with keep = 1. Here a tenth of the velocity is lost in each step.",
        "d": "Old slopes fade, but a new slope of 1 is added in every step.",
    }
    expect.choice(student.momentum_top_speed(), "b", wrong)


@task("loss_times_100")
def test_the_scale_of_the_loss_can_cancel(student):
    wrong = {
        "a": "Their first move is rate * slope, so it becomes 100 times as large.",
        "b": "The lowest point stays where it was, but every slope grows, and so does SGD's move.",
        "c": "Some optimizers divide the slope by a figure that grows 100 times too.",
    }
    expect.choice(student.loss_times_100(), "d", wrong)
