"""The least that a durable, signed write can cost: aiohttp, Ed25519 and LMDB with group commit."""

import asyncio
import hashlib
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import lmdb
import msgspec
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey


async def serve(folder):
    environment, key = lmdb.open(folder, map_size=1 << 30), Ed25519PrivateKey.generate()
    waiting, writer = asyncio.Queue(), ThreadPoolExecutor(1)

    async def handle(request):
        body = msgspec.json.decode(await request.read())["text"].encode()
        entry_id, done = hashlib.sha256(body).digest(), asyncio.get_running_loop().create_future()
        waiting.put_nowait((entry_id, key.sign(body) + body, done))
        await done
        return web.json_response({"id": entry_id.hex()})

    def commit(batch):
        with environment.begin(write=True) as txn:
            for entry_id, record, _ in batch:
                txn.put(entry_id, record)

    application = web.Application()
    application.router.add_post("/v1/remember", handle)
    runner, listening = web.AppRunner(application, access_log=None), socket.create_server(("127.0.0.1", 0))
    await runner.setup()
    await web.SockSite(runner, listening).start()
    print(f"http://127.0.0.1:{listening.getsockname()[1]}", flush=True)
    while True:
        batch = [await waiting.get(), *(waiting.get_nowait() for _ in range(waiting.qsize()))]
        await asyncio.get_running_loop().run_in_executor(writer, commit, batch)
        for *_, done in batch:
            done.set_result(None)


if __name__ == "__main__":
    asyncio.run(serve(sys.argv[1]))
