"""Small ONNX graphs of random operators, shapes and options, with the shapes that an export would state."""

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

UNARY = ["Neg", "Abs", "Relu", "LeakyRelu", "Sigmoid", "HardSwish", "Tanh", "Sin", "Cos", "Atan"]
BINARY = ["Add", "Sub", "Mul", "Max", "Min"]
COMPARISONS = ["Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Equal"]
REDUCTIONS = ["ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ReduceL2"]
LARGEST = 4000  # elements


class RandomGraph:
    """Every tensor is a picture, (batch, channel, row, column), so that any operator can follow any other."""

    def __init__(self, seed, length):
        self.rng, self.nodes, self.constants = np.random.default_rng(seed), [], []
        shapes = [(1, self.pick([1, 3, 8, 17]), *self.rng.integers(2, 14, 2).tolist()) for _ in range(2)]
        self.arguments = [self.rng.standard_normal(shape, np.float32) for shape in shapes]
        self.shapes = {f"input_{index}": shape for index, shape in enumerate(shapes)}
        self.pictures = list(self.shapes)
        kinds = [getattr(self, name) for name in sorted(dir(self)) if name.startswith("add_")]
        while len(self.pictures) < 2 + length:
            made = self.pick(kinds)(self.pick(self.pictures[-3:]))
            self.shapes = self._inferred()
            if np.prod(self.shapes[made]) <= LARGEST:
                self.pictures.append(made)

    def model(self):
        """Every picture is a result with even chances, and so some are fused and some are stored."""
        results = [name for name in self.pictures[2:-1] if self.rng.random() < 0.5] + self.pictures[-1:]
        return onnx.shape_inference.infer_shapes(self._model(results), strict_mode=True, data_prop=True)

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def node(self, kind, *inputs, **options):
        """An input that is no name becomes a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self.nodes.append(helper.make_node(kind, names, [f"t{len(self.nodes)}"], **options))
        return self.nodes[-1].output[0]

    def like(self, x):
        """Another tensor that broadcasts to x."""
        shape = self.shapes[x]
        fitting = [
            name
            for name in self.pictures
            if all(a in (1, b) for a, b in zip(self.shapes[name], shape, strict=True))
        ]
        sparse = [length if self.rng.random() < 0.5 else 1 for length in shape[self.rng.integers(4) :]]
        return self.pick([*fitting, self.rng.standard_normal(sparse)])

    def add_unary(self, x):
        return self.node(self.pick(UNARY), x)

    def add_binary(self, x):
        return self.node(self.pick(BINARY), x, self.like(x))

    def add_positive(self, x):
        positive = self.node("Clip", self.node("Abs", x), 0.3, 3.0)
        kind = self.pick(["Sqrt", "Log", "Exp", "Reciprocal", "Div", "Pow"])
        return self.node(kind, positive, *([self.pick([0.7, -1.5])] if kind in ("Div", "Pow") else []))

    def add_whole_power(self, x):
        return self.node("Pow", self.node("Tanh", x), self.pick([2.0, 3.0, 9.0]))

    def add_choice(self, x):
        # Of an argument, which both sides have exactly: a rounding error must not flip the test.
        source = self.pick(self.pictures[:2])
        test = self.node(self.pick(COMPARISONS), self.node("Floor", source), 0.0)
        test = self.node(self.pick(["And", "Or"]), test, self.node("Not", self.node("Less", source, 0.5)))
        return self.node("Where", test, source, self.like(source))

    def add_transpose(self, x):
        return self.node("Transpose", x, perm=[0, *(1 + self.rng.permutation(3)).tolist()])

    def add_reshape(self, x):
        batch, *rest = self.shapes[x]
        return self.node(
            "Reshape", x, [batch, *self.rng.permutation(self.pick([rest, [rest[0] * rest[1], rest[2], 1]]))]
        )

    def add_slice(self, x):
        axis, step = self.pick([1, 2, -1]), self.pick([1, 1, 2, 3, -1, -2])
        start = self.rng.integers(-self.shapes[x][axis], self.shapes[x][axis])
        return self.node("Slice", x, [start], [99 * np.sign(step)], [axis], [step])

    def add_concat(self, x):
        return self.node("Concat", x, self.add_unary(x), axis=self.pick([1, 2, -1]))

    def add_pad(self, x):
        pads = self.rng.integers(0, 3, 8) * np.tile([0, 1, 1, 1], 2)
        return self.node("Pad", x, pads, self.pick([0.0, 1.5]))

    def add_gather(self, x):
        axis = self.pick([1, 2, 3])
        length = self.shapes[x][axis]
        return self.node("Gather", x, self.rng.integers(-length, length, self.pick([1, 5, 9])), axis=axis)

    def add_reduction(self, x):
        return self.node(self.pick(REDUCTIONS), x, self.rng.permutation([1, 2, 3])[: self.pick([1, 1, 2])])

    def add_softmax(self, x):
        return self.node("Softmax", x, axis=self.pick([1, 2, -1]))

    def add_product(self, x):
        if self.rng.random() < 0.3:
            bounded = self.node("Tanh", x)
            return self.node("MatMul", bounded, self.node("Transpose", bounded, perm=[0, 1, 3, 2]))
        depth = self.shapes[x][3]
        return self.node("MatMul", x, self.rng.standard_normal((depth, self.pick([1, 3, 19]))) / depth**0.5)

    def add_convolution(self, x):
        channels, side, depthwise = self.shapes[x][1], self.pick([1, 3]), self.rng.random() < 0.3
        shape = (channels, 1) if depthwise else (self.pick([1, 5, 16]), channels)
        kernel = self.rng.standard_normal((*shape, side, side)) / (shape[1] ** 0.5 * side)
        options = {"group": channels if depthwise else 1, "strides": [self.pick([1, 2])] * 2}
        return self.node(
            "Conv", x, kernel, self.rng.standard_normal(shape[0]), pads=[side // 2] * 4, **options
        )

    def add_pool(self, x):
        return self.node("MaxPool", x, kernel_shape=[3, 3], strides=[self.pick([1, 2])] * 2, pads=[1] * 4)

    def add_resize(self, x):
        size = [*self.shapes[x][:2], *self.rng.integers(2, 15, 2)]
        if self.rng.random() < 0.5:
            placing = self.pick(["half_pixel", "pytorch_half_pixel"])
            return self.node("Resize", x, "", "", size, mode="linear", coordinate_transformation_mode=placing)
        options = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return self.node("Resize", x, "", [1.0, 1.0, 2.0, 3.0], mode="nearest", **options)

    def _constant(self, values):
        array = np.asarray(values)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def _model(self, results):
        def described(names):
            return [
                helper.make_tensor_value_info(name, TensorProto.FLOAT, self.shapes[name]) for name in names
            ]

        graph = helper.make_graph(
            self.nodes, "random", described(self.pictures[:2]), described(results), self.constants
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=10)

    def _inferred(self):
        graph = onnx.shape_inference.infer_shapes(self._model([]), strict_mode=True).graph
        return {
            value.name: tuple(axis.dim_value for axis in value.type.tensor_type.shape.dim)
            for value in [*graph.input, *graph.value_info]
        }

    def expected(self, model):
        session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
        return session.run(None, dict(zip(self.pictures[:2], self.arguments, strict=True)))
