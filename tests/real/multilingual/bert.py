"""Turns a BERT model's published weights into the ONNX file that hivenode runs.

Users fetch a model that is already in ONNX form. Some mirrors of the hub have only the original weights, and
the usual converter needs PyTorch.
"""

import itertools
import json
import math

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file


class _Graph:
    def __init__(self, weights, settings):
        self._weights, self._settings, self._names = weights, settings, map(str, itertools.count())
        self.nodes, self.constants = [], []

    def constant(self, value):
        self.constants.append(numpy_helper.from_array(np.asarray(value), name := next(self._names)))
        return name

    def weight(self, name):
        return self.constant(self._weights[name])

    def run(self, operator, *inputs, **attributes):
        self.nodes.append(helper.make_node(operator, inputs, [name := next(self._names)], **attributes))
        return name

    def dense(self, name, vectors):
        product = self.run("MatMul", vectors, self.constant(self._weights[f"{name}.weight"].T))
        return self.run("Add", product, self.weight(f"{name}.bias"))

    def normalised_sum(self, name, *parts):
        scale, shift = (self.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        epsilon = self._settings["layer_norm_eps"]
        return self.run("LayerNormalization", self.run("Sum", *parts), scale, shift, epsilon=epsilon)

    def embeddings(self, ids):
        length = self.run("Shape", ids, start=1)
        places = self.run(
            "Slice", self.weight("embeddings.position_embeddings.weight"), self.constant([0]), length
        )
        words = self.run("Gather", self.weight("embeddings.word_embeddings.weight"), ids)
        segment = self.constant(self._weights["embeddings.token_type_embeddings.weight"][0])
        return self.normalised_sum("embeddings", words, places, segment)

    def attention(self, name, vectors):
        heads, size = self._settings["num_attention_heads"], self._settings["hidden_size"]

        def by_head(part, order):
            split = self.run(
                "Reshape",
                self.dense(f"{name}.self.{part}", vectors),
                self.constant([1, -1, heads, size // heads]),
            )
            return self.run("Transpose", split, perm=order)

        scores = self.run("MatMul", by_head("query", [0, 2, 1, 3]), by_head("key", [0, 2, 3, 1]))
        shares = self.run(
            "Softmax", self.run("Div", scores, self.constant(np.float32(math.sqrt(size // heads))))
        )
        mixed = self.run(
            "Transpose", self.run("MatMul", shares, by_head("value", [0, 2, 1, 3])), perm=[0, 2, 1, 3]
        )
        joined = self.dense(f"{name}.output.dense", self.run("Reshape", mixed, self.constant([1, -1, size])))
        return self.normalised_sum(f"{name}.output", joined, vectors)

    def layer(self, name, vectors):
        attended = self.attention(f"{name}.attention", vectors)
        widened = self.run("Gelu", self.dense(f"{name}.intermediate.dense", attended))
        return self.normalised_sum(f"{name}.output", self.dense(f"{name}.output.dense", widened), attended)


def convert(weights_file, settings_file, target):
    """The graph takes one text at a time, so it needs no mask."""
    settings = json.loads(settings_file.read_text())
    graph = _Graph(load_file(weights_file), settings)
    vectors = graph.embeddings("input_ids")
    for number in range(settings["num_hidden_layers"]):
        vectors = graph.layer(f"encoder.layer.{number}", vectors)
    inputs = [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])]
    outputs = [
        helper.make_tensor_value_info(vectors, TensorProto.FLOAT, [1, "tokens", settings["hidden_size"]])
    ]
    made = helper.make_graph(graph.nodes, "bert", inputs, outputs, graph.constants)
    onnx.save(helper.make_model(made, opset_imports=[helper.make_opsetid("", 20)], ir_version=9), target)
