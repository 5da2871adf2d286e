"""The steps from a response's bytes to a `Document`."""

from selectolax.lexbor import LexborHTMLParser, LexborNode
from w3lib.encoding import html_to_unicode

from conf.extraction import ExtractionRules
from crawler.extraction.boilerplate import cut_boilerplate
from crawler.extraction.document import Document
from crawler.extraction.links import LinkReader
from crawler.extraction.metadata import MAX_VALUE_CHARACTERS, Metadata
from crawler.extraction.nesting import limit_nesting
from crawler.extraction.text import flatten, line_of, mark_structure

_NEVER_TEXT = [
    *("script", "style", "title", "iframe", "noembed", "object", "canvas", "audio", "video"),
    *("select", "datalist", "rt", "rp", "annotation", "desc"),
]
# "Loading…" and "Please enable JavaScript" are shorter than this.
_SHELL_CHARACTERS = 200
_SHELL_WORDS = ("javascript", "loading")


def extract_html(body: bytes, url: str, content_type: str, rules: ExtractionRules) -> Document:
    """`content_type` is the whole header, since its charset beats the page's own."""
    tree = _parse(body, url, content_type)
    has_scripts = any("json" not in node.attrs.sget("type") for node in tree.tags("script"))
    metadata = Metadata(tree)
    tree.strip_tags(["script", "style"])
    document = _read_links(tree, url, metadata)
    document.fields = metadata.fields(rules.fields)
    tree.strip_tags(_NEVER_TEXT)
    if tree.body:
        _read_text(tree.body, rules, document)
    document.needs_javascript = has_scripts and _is_shell(document)
    return document


def extract_links(body: bytes, url: str, content_type: str) -> Document:
    """As `extract_html`, but without any fields."""
    tree = _parse(body, url, content_type)
    return _read_links(tree, url, Metadata(tree))


def extract_plain(body: bytes, url: str, content_type: str) -> Document:
    text = html_to_unicode(content_type, body, url=url)[1]
    text = "\n".join(text.replace("\0", "").splitlines()).strip()
    return Document(fields={"Text": text} if text else {})


def _parse(body: bytes, url: str, content_type: str) -> LexborHTMLParser:
    return LexborHTMLParser(limit_nesting(html_to_unicode(content_type, body, url=url)[1]))


def _read_links(tree: LexborHTMLParser, url: str, metadata: Metadata) -> Document:
    reader = LinkReader(tree, url)
    directives = metadata.robot_directives()
    document = Document(
        links=reader.links(),
        noindex=not directives.isdisjoint({"noindex", "none"}),
        nofollow=not directives.isdisjoint({"nofollow", "none"}),
    )
    reader.read_relations(document)
    # A refresh inside <noscript> leads to a page that complains of the missing JavaScript.
    if metadata.tag("refresh") and not tree.css_first("noscript meta[http-equiv=refresh i]"):
        document.refresh = reader.refresh_target(metadata.tag("refresh")[0])
    return document


def _read_text(body: LexborNode, rules: ExtractionRules, document: Document) -> None:
    for selector in rules.drop:
        for node in reversed(body.css(selector)):
            node.inner_html = ""
    roots = _outermost(body.css(",".join(rules.keep))) if rules.keep else []
    if not roots:
        cut_boilerplate(body)
        roots = [body]
    for root in roots:
        mark_structure(root)
    text = flatten(roots)
    headlines = (line_of(node) for root in (*roots, body) for node in root.css("h1"))
    headline = next(filter(None, headlines), "")[:MAX_VALUE_CHARACTERS]
    found = {"Title": headline, "H1": headline, "Text": text.content, "Headings": text.headings}
    document.fields = {name: value for name, value in found.items() if value} | document.fields


def _outermost(nodes: list[LexborNode]) -> list[LexborNode]:
    """Those of the nodes, given in document order, that lie inside no other."""
    inside: set[int] = set()
    outermost = []
    for node in nodes:
        if node.mem_id not in inside:
            outermost.append(node)
            inside.update(inner.mem_id for inner in node.traverse())
    return outermost


def _is_shell(document: Document) -> bool:
    text = document.fields.get("Text", "")
    if document.refresh or len(text) > _SHELL_CHARACTERS:
        return False
    return not text or any(word in text.lower() for word in _SHELL_WORDS)
