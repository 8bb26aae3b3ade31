"""Put an error in a beginner's words, with today's spelling for what old tutorials teach."""

import re

from nncourse.wire import STOPPED, Failure

MAX_LINES, MAX_LINE_CHARACTERS = 4, 300
OWN_WORDS = (STOPPED, "Forbidden")
LIBRARY_DETAIL = re.compile(
    r"\x1b\[[0-9;]*m|Arguments received by.*|\{\{.*?\}\} *|, with gufunc signature \S+"
    r"|, and the inputs could not be safely coerced.*",
    re.DOTALL,
)

# The first pattern that is found in the error, or in the values on its line, gives the advice.
ADVICE = {
    r"not recognized: \{'lr'": "Today this is spelled `learning_rate=`, not `lr=`.",
    r"predict_classes|predict_proba": (
        "Today, call `predict`, then take the argmax of its scores or compare with a threshold."
    ),
    r"fit_generator|evaluate_generator": "Today, `fit` and `evaluate` take generators themselves.",
    r"np_utils": "Today this is `keras.utils`, as in `keras.utils.to_categorical`.",
    r"keras\.layers\.\w+'": "Today every layer is directly in `keras.layers`.",
    r"keras\.optimizers.*'(rmsprop|adam|sgd)'": "Today these are `RMSprop`, `Adam` and `SGD`.",
    r"keras\.(\w+\.)*backend' has no attribute": "Today these functions are in `keras.ops`.",
    r"Unrecognized keyword.*'(init|W_regularizer|output_dim)'": (
        "Today these are `units`, `kernel_initializer` and `kernel_regularizer`."
    ),
    r"compile\(\) got an unexpected keyword argument '(learning_rate|lr)'": (
        "The rate belongs to the optimizer: `keras.optimizers.Adam(learning_rate=...)`."
    ),
    r"has never been called and thus has no defined": (
        "Today, a Sequential model's input is `model.inputs`, with an s. Or call a layer directly."
    ),
    r"cannot reshape array of size": (
        "`reshape` keeps every number, so the sizes must multiply to the same total. Take a size "
        "from the array, as `len(x)` does, where it can vary."
    ),
    r"^(KeyError: (np.int64.)?\d|IndexError).*row is labelled [1-9]": (
        "pandas numbers rows by their labels, which need not run 0, 1, 2. For positions, use "
        "`.to_numpy()`, `.iloc` or `enumerate`."
    ),
    r"\w\.\w+\(\) takes \d+ positional arguments? but": (
        "A method is given `self` automatically, and that counts as one of its arguments."
    ),
    r"missing a required argument: 'inputs'": (
        "A layer was called with no input. To put it in a model, give the layer without brackets."
    ),
    r"Attempt to convert a value \(None\)|No gradients provided": (
        "If this is a gradient: a tape gives None for what it could not follow. It follows "
        "`model(x)` and `keras.ops` inside its `with` block, but not `predict` or NumPy."
    ),
    r"`output` must have rank \(ndim\) `target.ndim - 1`|`output` must have the same": (
        "The labels do not suit the loss or the output. 'categorical_crossentropy' takes one-hot "
        "rows, and 'sparse_categorical_crossentropy' takes class numbers."
    ),
    r"nb_epoch": "Today this is spelled `epochs=`.",
    r"^KeyError: '(val_)?(acc|accuracy|mae|mean_absolute_error)'": (
        "A history's keys copy the spelling that `compile` was given: `metrics=['mae']` gives "
        "'mae' and 'val_mae'. The 'val_' keys exist only if `fit` had validation data."
    ),
    r"^KeyError: 'val_loss'": "A history has 'val_loss' only if `fit` had validation data.",
    r"dtype=.?string|loss_weights|to float: '(acc|mae)": (
        "The third argument of `compile` is `loss_weights`. Name it: `metrics=[...]`."
    ),
    r"EarlyStopping.*monitor=": (
        "`monitor` must be a key of the history, such as 'val_loss'. "
        "Adding `mode=` would hide this error and watch nothing."
    ),
    r"Cannot convert '\d+' to a shape": "A shape is a tuple, even with one entry: `(784,)`.",
    r"0-dimensional arrays can be converted|length-1 arrays can be": (
        "This needs one number and got an array. Use NumPy's functions on arrays, "
        "and `.item()` to take the number out of an array of one element."
    ),
    r"'numpy' has no attribute '(float|int|object)'": "Today, write plain `float` or `int`.",
    r"truth value of an? (array|Series)": (
        "Python needs one True or False here, and got a whole array. Is an array given where one "
        "number is needed?"
    ),
    r"matmul: Input operand . does not have enough": (
        "One side of `@` is a single number, where an array is needed."
    ),
    r"matmul: Input operand|shapes .* not aligned": (
        "In `a @ b`, the last size of `a` must equal the first size of `b`. "
        "Which of the two has a shape that you did not mean?"
    ),
    r"indexing arrays could not be broadcast": (
        "Lists of indices are paired entry by entry, so they must be of the same length."
    ),
    r"method' object is not subscr": (
        "A method is followed by square brackets. Call it first, with round ones."
    ),
    r"'(builtin_function_or_)?method'": "A method is used without being called. Add `()` to it.",
    r"'(numpy.)?float(64)?' object cannot be interpreted as an integer": (
        "This needs a whole number. `/` always gives a float, and `//` gives a whole number."
    ),
    r"'tuple' object cannot be interpreted as an integer": (
        "This needs one whole number, and got a tuple, such as a shape. `len(x)` is one number."
    ),
    r"could not be broadcast": (
        "`*`, `/`, `+` and `-` work element by element, so the shapes must match, counting from "
        "the last size. (The matrix product is `@`.) Which shape is not the one that you meant?"
    ),
    r"bitwise_xor|operand type.* for \^": "A power is written `**`, not `^`.",
    r"^TypeError.*'NoneType'(?! object)": (
        "Something here is None, not a number. A function with no `return` gives None, and so does "
        "a gradient tape for what it could not follow, such as `predict` or NumPy."
    ),
    r"'NoneType' object": (
        "Something here is None. A function with no `return` gives None, and so do those that "
        "work in place, such as `shuffle`, `sort` and `append`."
    ),
    r"too many values to unpack|not enough values to unpack": (
        "The names on the left must match the number of values, and their nesting: a list of two "
        "pairs needs `(a, b), (c, d) = ...`."
    ),
    r"out of bounds for axis|index out of range": (
        "Indices run from 0 to one less than the length, which may differ from call to call."
    ),
    r"'Node'": (
        "A Node is no number: it only holds one, in `.value`. An operation takes the values, and "
        "`tape.apply(operation, a, b)` takes the nodes."
    ),
    r"'History' object is not subscr": "The figures are in the History's dict, `.history`.",
    r"'(numpy.)?(int|float)\d*' object is not iterable": (
        "A loop needs something to go through, and got one number. To count up to it, use `range`."
    ),
    r"cannot unpack non-iterable": "There are several names on the left, but only one value.",
    r"'(numpy.)?(ndarray|int|float|list|tuple|dict)\d*' object is not callable": (
        "Round brackets after a value try to call it. A product needs `*`, an index needs square "
        "brackets, and `.shape`, `.size` and `.T` take none."
    ),
    r"'function' object is not subscr|operand type.*'(function|numpy.ufunc)'": (
        "A function is used without being called. Give it its arguments, in round brackets."
    ),
    r"invalid index to scalar|'(int|float)' object (is not subscr|does not support item)": (
        "This takes an entry of what is already a single number."
    ),
    r"list indices must be.*not (tuple|list)|only integer scalar arrays can be converted": (
        "A list takes one whole number as its index. `[i, j]` and lists of positions need an array."
    ),
    r"are valid indices|indices must be (of )?integer": (
        "A position must be a whole number. `/` gives a float, and so do `np.zeros` and `mean`."
    ),
    r"too many indices for array": "There are more indices here than the array has axes.",
    r"^AxisError": "Axes count from 0, so a table has the axes 0 and 1, and a flat array only 0.",
    r"operand type.*'list'|multiply sequence|only concatenate list|'list' and '(int|float)": (
        "This is a plain list, and arithmetic on all the entries at once needs an array. Make one "
        "with `np.array`, or loop over the list."
    ),
    r"'tuple' object does not support item": "A tuple cannot be changed. Make a new one.",
    r"Cannot cast ufunc .* output": (
        "An array of whole numbers cannot take fractions in place. Make it an array of floats."
    ),
    r"Cannot interpret '\d+' as a data type|Field elements must be|array\(\) takes from": (
        "The sizes of a shape, or the rows of a table, are one argument. They need brackets of "
        "their own, as in `np.zeros((2, 3))`."
    ),
    r"append\(\) takes exactly one": "To add a pair, give it brackets of its own: `((a, b))`.",
    r"does not result in an equal division": "`np.array_split` allows parts of unequal sizes.",
    r"Data cardinality is ambiguous": (
        "The inputs and their labels must have the same rows. Was only one of them cut or split?"
    ),
    r"^KeyError": "The dict or table has no such key. A dict's `get` gives a default in that case.",
    r"^UnboundLocalError": "The variable is read before any line that ran has given it a value.",
    r"^OverflowError": "`math` stops on overflow. NumPy's functions, such as `np.exp`, go on.",
    r"^NameError": (
        "Check the spelling, and that this file defines or imports that name. Text needs quotes, "
        "and a value kept in an object needs `self.` in front."
    ),
    r"^TypeError: save\(\)": "`np.save` stores one array. `np.savez` stores several, by name.",
    r"must end in `.weights.h5`": "`save_weights` keeps only the weights. `save` keeps it all.",
    r"is incompatible with the layer": (
        "The rows do not have the width that the model was built for. Is it a fixed number, "
        "where `x.shape[1]` is needed?"
    ),
    r"inhomogeneous shape": "A list of arrays of different shapes was used as one array.",
    r"read-only": "This changes an argument in place. Compute a new array, or copy it first.",
    r"must call `compile": "The model was never compiled: it has no optimizer or loss yet.",
    r"URL fetch failure": "Nothing is downloaded here. The data is in `nncourse.datasets`.",
    r"^FileNotFoundError|^OSError: .* not found": (
        "Checks run in an empty folder that holds only your code, at home as in a class, so they "
        "see no other file of yours. Put what you need in the code, or use `nncourse.datasets`."
    ),
    r"^RecursionError": "A function calls itself without end.",
    r"^EOFError": "Nobody types during a check, so there is no input to read.",
}

# What "the truth value of an array is ambiguous" means, by what the line holds.
ONE_TRUTH = {
    r"(?<![\w.])(max|min)\(": (
        "Python's own `max` and `min` compare single numbers. An array has `.max(axis=...)`, and "
        "`np.maximum` compares two arrays entry by entry."
    ),
    r"\b(if|elif|while)\b": (
        "`if` decides once, but comparing an array gives a True or False for each entry. Use that "
        "mask itself, or `np.where`, or test one entry at a time."
    ),
    r"\b(and|or|not)\b|[<>]=? *[\w.]+ *[<>]": (
        "`and`, `or`, `not` and `a < x < b` decide for one number, not for a whole array. On "
        "arrays, join bracketed comparisons with `&` or `|`."
    ),
}


def explain(failure: Failure, advises: bool = True) -> str:
    if failure.kind == "SystemExit":
        text = "sys.exit() ends the program. Return a result instead."
    elif failure.kind in OWN_WORDS:
        text = _shortened(failure.message)
        if "SyntaxError: invalid decimal literal" in text:
            text += "\nA name cannot follow a number directly. A product needs `*`."
    else:
        error = f"{failure.kind[:80]}: {failure.message[:4000]}".rstrip(": ")
        advice = [
            words
            for pattern, words in ADVICE.items()
            if re.search(pattern, f"{error} {failure.values}")
        ]
        if "The truth value of" in error and failure.trace:
            line = failure.trace[-1]
            advice[:0] = [words for code, words in ONE_TRUTH.items() if re.search(code, line)]
        # A guess at a misspelt name takes the place of any advice but that about an old API.
        if failure.suggestion and (not advice or not advice[0].startswith(("Today", "The rate"))):
            advice = [failure.suggestion[:200]]
            error = error.partition("\n")[0] if failure.kind == "AttributeError" else error
        best = advice[0] if advice and advises else ""
        text = "\n".join(filter(None, [_shortened(error), failure.values[:300], best]))
    return "\n".join([*(line[:200] for line in failure.trace[-4:]), text])


def _shortened(message: str) -> str:
    lines = [line.rstrip() for line in LIBRARY_DETAIL.sub("", message).splitlines() if line.strip()]
    if "Graph execution error" in message[:80]:  # TensorFlow's own traceback precedes the cause
        lines = [lines[0], *[line for line in lines[1:] if not line[0].isspace()][-1:]]
    return "\n".join(
        line if len(line) <= MAX_LINE_CHARACTERS else line[:MAX_LINE_CHARACTERS] + "..."
        for line in lines[:MAX_LINES]
    )
