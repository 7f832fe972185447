"""The markup in which each family of models writes a call, as patterns for `markup` to read.

A model can loop on any token, so repeats are bounded or possessive and never backtrack far.
"""

import re
from typing import NamedTuple


def _any(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


def _each(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern) for pattern in patterns]


def _tag(name: str, slash: str = "") -> str:
    return rf"<{slash}{_SPACE}(?:{name})(?::\w{{1,20}})?>"  # Hunyuan adds a checkpoint's id


_BAR = r"[|\uff5c]"  # DeepSeek and Step use a full-width bar
_SPACE = rf"(?:\w{{1,12}}[:|]|{_BAR}{{1,2}}DSML{_BAR}{{1,2}} ?)?"  # a tag's namespace
_NAME = r"\s*+(?P<name>[^\W\d][\w.:-]{0,200}+)\s*+"
_ATTRIBUTES = r"[^<>]{0,100}+"
_NAMED = rf"""[^<>]{{0,60}}?name\s*+=\s*+["']?{_NAME}{_ATTRIBUTES}>"""
_OBJECT = r"""\{\s*+["'}]"""
_MINIMAX = re.escape("]<]minimax[>[")
_SEPARATOR = rf"<{_BAR}tool.sep{_BAR}>"
_CHANNEL = r"(?:analysis|commentary|final)"
_HARMONY = (
    rf"(?:(?<![a-z_])|(?<=analysis)|(?<=commentary)|(?<=assistant))"
    rf"to=(?!(?:self|user|commentary|developer)\b){_NAME}"
    r"(?:(?:<\|(?:channel|constrain)\|>)?[\w ]{0,40}+){1,4}+<\|message\|>"
)
# Harmony, from a server that strips special tokens, and so runs the words together.
_STRIPPED = rf"(?:assistant ?{_CHANNEL}?|{_CHANNEL}|(?m:^)) ?to="
_CALLS = r"(?:\w{1,12}_)?(?:tool|function)_calls?|calls|TOOLCALL"
_OPENING = _any(
    _tag(_CALLS),
    r"<\|(?:tool_call|tool_call_start|function_call|python_start|tools_prefix|plugin)\|>",
    r"<\|(?:START_ACTION|content_invoke_tool_json)\|>|function call<\|role_sep\|>",
    r"\[TOOL_CALLS\]|functools(?=\[)|<ctrl3>",
)

# JSON that holds the name: Hermes, Llama, Mistral, Granite, Phi, Cohere, Hunyuan, Ernie and more.
JSON_CALLS = _each(
    rf"(?:{_OPENING}|<\|python_tag\|>)\s*+(?=(?:\[\s*+)?{_OBJECT})",
    r'(?=(?:\[\s*+)?\{\s*+"(?:name|tool_name|tool_call_id|id|type|function|arguments|python)"\s*+:)',
)

# A name, then the arguments as JSON.
NAME_THEN_JSON = _each(
    *(
        rf"{head}\s*+(?P<fence>```json\s*+)?(?={_OBJECT})"
        for head in (
            rf"function{_SEPARATOR}{_NAME}",  # DeepSeek V3
            rf"<{_BAR}tool.call.begin{_BAR}>{_NAME}{_SEPARATOR}",  # DeepSeek V3.1
            rf"<\|tool_call_begin\|>{_NAME}<\|tool_call_argument_begin\|>",  # Kimi K2
            rf"\[TOOL_CALLS\]{_NAME}(?:\[CALL_ID\]\w{{0,40}}+)?(?:\[ARGS\])?",  # Mistral
            rf"<\|plamo:begin_tool_name:plamo\|>{_NAME}(?:<\|plamo:[^<>]{{1,40}}>(?:json)?){{1,4}}",
            rf"<(?:function=|tool_call>){_NAME}>?",  # Llama 3.1
            rf"<{_SPACE}invoke{_NAMED}",
            _HARMONY,
            rf"(?:{_STRIPPED}|to=(?=functions\.))(?P<name>[\w.-]{{1,100}}?)"
            rf"(?: ?{_CHANNEL})?(?: ?json| code)?",
        )
    ),
    # Mistral and Kimi K2, stripped of their special tokens.
    r'(?:functions\.)?(?P<name>python)(?::\d{1,9})?(?:\[ARGS\])?\s*+(?=\{\s*+"code")',
)

# Python's own syntax: Llama, Olmo and LFM.
PYTHON_CALLS = _each(
    rf"{_OPENING}\s*+(?=(?:\[\s*+)?[\w.]{{1,100}}+\()",
    r"""(?=(?:\[\s*+|(?<![\w.]))(?:\w{1,20}\.)?python\(\s*+(?:code\s*+=|["']))""",
    r"\A(?=\s*+\[\w{1,100}+\((?:\)|\w{1,100}+=))",
)

# Like JSON, with bare keys, and raw strings between quote tokens that a server may strip.
GEMMA_CALL = re.compile(rf"call:{_NAME}(?=\{{\s*+(?:\w{{1,100}}+:|\}}))")
GEMMA_QUOTE = r'(?:<\|"\|>|<escape>)'

# Code with nothing around it, as gpt-oss and Llama write to their built-in interpreters.
BARE_CODE = _each(
    rf"{_HARMONY}(?!\s*+<)",
    r"<\|python_tag\|>(?!\s*+(?:<|\[?python\())",
    rf"{_STRIPPED}(?:functions\.)?python(?: ?{_CHANNEL})?+(?: code)?+\s*+(?!(?:json)?<\|)",
    r"<function=python>\s*+(?!<)",
)
BARE_CODE_END = re.compile(
    rf"<\|(?:call|end|return|eom_id|eot_id)\|>|</function>|assistant(?={_CHANNEL}| to=)|\Z"
)


class Tags(NamedTuple):
    """A way to write a name, then each argument between tags."""

    head: re.Pattern[str]
    key: re.Pattern[str]
    value_end: re.Pattern[str]
    end: re.Pattern[str]
    escaped: bool  # values are XML; in most dialects they only look like it


def _tags(head: str, key: str, value_end: str, end: str, escaped: bool = False) -> Tags:
    # A tag counts only where the right one follows it: otherwise it is prose, or part of the code.
    follows = rf"(?=\s*+(?:{key.replace('?P<name>', '?:')}|{end}))"
    return Tags(
        head=re.compile(head + follows),
        key=re.compile(rf"\s*+{key}"),
        value_end=re.compile(value_end + follows),
        end=re.compile(rf"\s*+{end}"),
        escaped=escaped,
    )


TAGGED = (
    _tags(  # Qwen, Seed-OSS, Step 3.5, Nemotron, Granite 4.2, MiMo, ZAYA
        rf"<function={_NAME}>",
        rf"<parameter={_NAME}>(?:\r?\n)?",
        r"(?:\r?\n)?(?:</parameter>|(?=</function>\s*+(?:</tool_call>|\Z)))",
        _any("</function>", _tag(_CALLS, "/")),
    ),
    _tags(  # GLM, Ling, Hunyuan 3 and 4, Laguna, K2 Horizon
        rf"{_tag('tool_call')}(?! \w++ </){_NAME}(?:{_tag('tool_sep')})?",
        rf"{_tag('arg_key')}{_NAME}{_tag('arg_key', '/')}\s*+"
        rf"(?:{_tag('arg_type')}{_ATTRIBUTES}{_tag('arg_type', '/')}\s*+)?{_tag('arg_value')}",
        _tag("arg_value", "/"),
        _tag("tool_call", "/"),
    ),
    _tags(  # DeepSeek V3.2 and V4, MiniMax M2, Step 3, Muse, dots
        rf"<{_SPACE}invoke{_NAMED}",
        rf"<{_SPACE}parameter{_NAMED}",
        _tag("parameter", "/"),
        _tag("invoke", "/"),
    ),
    _tags(  # MiniMax M3
        rf"{_MINIMAX}<invoke{_NAMED}",
        rf"{_MINIMAX}<{_NAME}>",
        rf"{_MINIMAX}</(?!item>)\w{{1,100}}>",
        rf"{_MINIMAX}</invoke>",
    ),
    _tags(  # Kimi K3
        rf'<\|open\|>\s*+call tool="{_NAME}"{_ATTRIBUTES}<\|sep\|>',
        rf'<\|open\|>\s*+argument key="{_NAME}"{_ATTRIBUTES}<\|sep\|>',
        r"<\|close\|>\s*+argument\s*+<\|sep\|>",
        r"<\|close\|>\s*+call\s*+<\|sep\|>",
    ),
    _tags(  # MiniCPM 5, and Cohere's cofl
        rf"<(?:function|cofl:tool_call){_NAMED}",
        rf"<(?:param|cofl:tool_param|cofl:value){_NAMED}",
        _tag("param|tool_param|value", "/"),
        _tag("function|tool_call", "/"),
        escaped=True,
    ),
)

THINKING_END = re.compile(
    _any(
        _tag("think", "/"),
        r"\[/THINK\]|<\|END_THINKING\|>|<channel\|>|<ctrl2>",
        r"<\|channel\|>final<\|message\|>|assistantfinal",
        r"<\|close\|>think<\|sep\|>|<\|plamo:end_think:plamo\|>",
    )
)

# Marks between the messages of one turn, which a template writes itself.
MESSAGE_MARK = re.compile(
    _any(
        rf"<\|start\|>\s*+assistant|<\|channel\|>{_CHANNEL}|to=[\w.-]{{1,100}}+<\|message\|>",
        r"<\|(?:message|end|eom|message_model|end_message|content_text|content_thinking)\|>",
        r"<\|(?:START|END)_(?:RESPONSE|TEXT)\|>|<\|(?:open|close)\|>response<\|sep\|>",
        r"</?(?:answer|response)>|\Aanalysis(?=[A-Z])|assistantfinal",
    )
)

# What may stand beside a call without being prose.
WRAPPING = re.compile(
    _any(
        MESSAGE_MARK.pattern,
        rf"<\|(?:open|close)\|>\w{{1,20}}<\|sep\|>|function(?={_SEPARATOR})|{_MINIMAX}",
        rf"(?!{THINKING_END.pattern})<{_BAR}[^<>\n]{{1,60}}+>",
        _tag(rf"{_CALLS}|function|invoke", "/?"),
        r"<(?:tool_call|turn)\|>|<(?:start|end)_(?:function_call|function_response|of_turn)>",
        r"</s>|<(?:seed:)?eos>|<ctrl[34]>|\s",
    )
    + "++"
)
