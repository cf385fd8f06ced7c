"""Options that several commands take."""

from typing import Annotated

from typer import Argument, Option

from hivenode.node.schema.memories import Channel, Role

IdArgument = Annotated[str, Argument(metavar="ID", help="A memory's id, or the start of it.")]
ChannelOption = Annotated[
    Channel | None,
    Option(
        help="How you know: you saw it (sense), did it (act), a person said so (told), or you reasoned it "
        "(introspect, which weighs nothing). At a terminal the default is told."
    ),
]
WhyOption = Annotated[str | None, Option(metavar="TEXT", help="The reason or the evidence.")]
AgentOption = Annotated[
    str, Option(envvar="HIVENODE_AGENT", metavar="NAME", help="Who is writing. Each name is one voice.")
]
RoleOption = Annotated[Role, Option(envvar="HIVENODE_ROLE", help="They weigh 1, 0.5 and 0.3.")]
SessionOption = Annotated[
    str | None, Option(envvar="HIVENODE_SESSION", metavar="ID", help="The writer's session.")
]
ProjectOption = Annotated[
    str | None,
    Option(metavar="NAME", help="By default HIVENODE_PROJECT, or the git repository that you are in."),
]
AsOfOption = Annotated[str | None, Option(metavar="TIME", help="As it stood then, such as 2026-03-01T14:30.")]
