"""drive.py MODULE STATE [CONTEXT]: runs a generated module's graph, and prints the final state or the AinlError.

With CONTEXT, the bridge's node is put into a graph of the caller's own, after another node.
"""
import importlib
import json
import os
import sys

from langgraph.graph import END, START, StateGraph

sys.path.insert(0, os.getcwd())
module = importlib.import_module(sys.argv[1])


def own_graph(context):
    graph = StateGraph(module.State)
    graph.add_node("first", lambda state: {"ptc_results": {"earlier": True}})
    graph.add_node("lisp", module.create_ptc_tool_node(module.PtcClient(context=context)))
    graph.add_edge(START, "first")
    graph.add_edge("first", "lisp")
    graph.add_edge("lisp", END)
    return graph.compile()


graph = own_graph(json.loads(sys.argv[3])) if len(sys.argv) > 3 else module.build_graph()
try:
    print(json.dumps({"nodes": list(graph.get_graph().nodes), **graph.invoke(json.loads(sys.argv[2]))}))
except module.AinlError as error:
    print(json.dumps({"raised": str(error), "reply": error.reply}))
