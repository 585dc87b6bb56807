"""Dispatches beside other threads, and the ways to stop one."""

import os
import signal
import subprocess
import sys
import threading
import unittest
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import tepui

# It says that it has started, and waits to be told to end.
WAITING = """#version 450
layout(binding = 0) buffer B { uint flags[2]; };
void main() { while (atomicOr(flags[1], 0) == 0) atomicOr(flags[0], 1); }"""


class Threads(unittest.TestCase):
    def setUp(self) -> None:
        self.kernel = tepui.Shader("a.comp", source=WAITING).kernel()
        self.flags = np.zeros(2, np.uint32)

    def once_it_runs(self, action: Callable[[], object]) -> None:
        """This thread sees the flag only if the GIL is released and the array is not a copy."""
        def wait_and_act() -> None:
            while self.flags[0] == 0:
                os.sched_yield()
            action()

        thread = threading.Thread(target=wait_and_act, daemon=True)
        thread.start()
        self.addCleanup(thread.join, 60)

    def handle(self, number: signal.Signals, handler: Callable[..., None]) -> None:
        self.addCleanup(signal.signal, number, signal.signal(number, handler))

    def test_ctrl_c_stops_an_endless_shader(self) -> None:
        self.handle(signal.SIGINT, signal.default_int_handler)
        self.once_it_runs(lambda: os.kill(os.getpid(), signal.SIGINT))
        with self.assertRaises(KeyboardInterrupt):
            self.kernel.dispatch({"flags": self.flags}, groups=100, timeout=60)
        self.flags[:] = 0, 1
        self.kernel.dispatch({"flags": self.flags}, groups=100)
        self.assertEqual(self.flags[0], 0)

    def test_a_handler_may_dispatch_and_lets_it_go_on_by_returning(self) -> None:
        def handler(*_: object) -> None:
            self.kernel.dispatch({"flags": np.ones(2, np.uint32)}, groups=1)
            self.flags.fill(1)

        self.handle(signal.SIGINT, handler)
        self.once_it_runs(lambda: os.kill(os.getpid(), signal.SIGINT))
        self.kernel.dispatch({"flags": self.flags}, groups=2, timeout=60)
        self.assertEqual(self.flags[1], 1)

    def test_a_stop_source_and_a_timeout(self) -> None:
        stop = tepui.StopSource()
        self.once_it_runs(stop.request)
        with ThreadPoolExecutor(1) as pool, self.assertRaises(tepui.Stopped):
            pool.submit(self.kernel.dispatch, {"flags": self.flags}, groups=3, stop=stop, timeout=60).result()
        self.assertTrue(stop.is_requested)
        with self.assertRaises(TimeoutError):
            self.kernel.dispatch({"flags": self.flags}, groups=1, timeout=0.01)

    def test_threads_share_a_kernel(self) -> None:
        kernel = tepui.Shader("examples/saxpy.comp").kernel()
        x = np.ones(5000, np.float32)

        def total(a: int) -> float:
            y = np.zeros_like(x)
            for _ in range(20):
                kernel.dispatch({"a": a, "x": x, "y": y}, invocations=y.size)
            return float(y.sum())

        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(total, range(8))), [100000 * a for a in range(8)])

    def test_a_forked_child_dispatches_and_daemon_threads_let_the_process_exit(self) -> None:
        program = f"""if True:
            import os, threading, numpy, tepui
            kernel = tepui.Shader("a.comp", source={WAITING!r}).kernel()
            def dispatch(ends): kernel.dispatch({{"flags": numpy.array([0, ends], "u4")}}, groups=2, threads=2)
            dispatch(1)
            if os.fork() == 0: os._exit(dispatch(1) or 0)
            assert os.wait()[1] == 0
            threading.Thread(target=dispatch, args=[0], daemon=True).start()
            threading.Thread(target=lambda: [dispatch(1) for _ in range(10**9)], daemon=True).start()
            dispatch(1)"""
        ended = subprocess.run([sys.executable, "-Wignore", "-c", program], capture_output=True, timeout=60)
        self.assertEqual((ended.returncode, ended.stderr), (0, b""))
