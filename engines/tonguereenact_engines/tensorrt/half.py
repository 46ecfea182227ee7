"""A stage's export, with its convolutions in FP16. Geometry and colour need FP32, and keep it."""

import copy

import onnx
from onnx import TensorProto, helper, numpy_helper

_FOLLOW = {"Add", "LeakyRelu", "MaxPool", "Relu"}  # these stay in FP16 between convolutions


def in_half_precision(original: onnx.ModelProto) -> onnx.ModelProto:
    """Its inputs and outputs are all FP32: TensorRT can do nothing with uint8 but convert it."""
    model = copy.deepcopy(original)
    graph = model.graph
    for entry in graph.input:
        entry.type.tensor_type.elem_type = TensorProto.FLOAT
    weights = {tensor.name: tensor for tensor in graph.initializer}
    halves: set[str] = set()
    nodes = []

    def halved(name: str) -> str:
        if name not in halves and name in weights:
            numbers = numpy_helper.to_array(weights[name]).astype("float16")
            graph.initializer.append(numpy_helper.from_array(numbers, f"{name}_half"))
        elif name not in halves:
            nodes.append(helper.make_node("Cast", [name], [f"{name}_half"], to=TensorProto.FLOAT16))
        halves.add(name)
        return f"{name}_half"

    for node in map(copy.deepcopy, graph.node):
        if node.op_type == "Conv" or (node.op_type in _FOLLOW and halves.issuperset(node.input)):
            (result,) = node.output
            node.input[:], node.output[0] = [halved(name) for name in node.input], f"{result}_half"
            nodes += [node, helper.make_node("Cast", [node.output[0]], [result], to=TensorProto.FLOAT)]
            halves.add(result)
        else:
            nodes.append(node)

    for index, entry in enumerate(graph.output):
        nodes.append(helper.make_node("Identity", [entry.name], [f"output_{index}"]))
        entry.name = f"output_{index}"
    needed, kept = {entry.name for entry in graph.output}, []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    name, inputs, outputs = graph.name, graph.input, graph.output
    tensors = [tensor for tensor in graph.initializer if tensor.name in needed]
    graph = helper.make_graph(kept[::-1], name, inputs, outputs, tensors)
    return helper.make_model(graph, ir_version=model.ir_version, opset_imports=model.opset_import)
