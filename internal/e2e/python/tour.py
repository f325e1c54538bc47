"""Takes the Python SDK's client through sdkserver's tools, and prints a line for each.

    python3 tour.py stdio|http|sse REVISION TOOL,TOOL... (COMMAND ARGS... | URL)
"""

import asyncio
import sys

from mcp import ClientSession, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client


async def sample(_context, _params):
    answer = types.TextContent(type="text", text="Paris")
    return types.CreateMessageResult(role="assistant", model="none", content=answer)


async def elicit(_context, _params):
    return types.ElicitResult(action="accept", content={"size": "large"})


def connect(transport, target, args):
    if transport == "stdio":
        return stdio_client(StdioServerParameters(command=target, args=args))
    return {"http": streamable_http_client, "sse": sse_client}[transport](target)


async def cancel_at_progress(session, tool):
    # This SDK sends no cancellation by itself, and has no public way to a request's id.
    request_id = session._request_id
    reports = asyncio.Queue()

    async def on_progress(progress, total, _message):
        await reports.put(f"cancelled at {progress:g} of {total:g}")

    call = asyncio.create_task(session.call_tool(tool, progress_callback=on_progress))
    report = await reports.get()
    call.cancel()
    cancelled = types.CancelledNotification(params=types.CancelledNotificationParams(requestId=request_id))
    await session.send_notification(types.ClientNotification(cancelled))
    return report


async def main(transport, _revision, tools, target, *args):
    info = types.Implementation(name="tourist", version="1.0")
    async with (
        connect(transport, target, list(args)) as (read, write, *_),
        ClientSession(read, write, sampling_callback=sample, elicitation_callback=elicit, client_info=info) as session,
    ):
        await session.initialize()
        await session.list_tools()
        for tool in tools.split(","):
            if tool == "work":
                print(await cancel_at_progress(session, tool))
            else:
                print((await session.call_tool(tool)).content[0].text)


asyncio.run(main(*sys.argv[1:]))
