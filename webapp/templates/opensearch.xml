<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>{{ site[:16] }}</ShortName>
  <Description>Search {{ site }}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image width="16" height="16" type="image/svg+xml">{{ url_for('static', filename='icon.svg', _external=true) }}</Image>
  <Url type="text/html" method="get" template="{{ url_for('page.home', _external=true) }}?q={searchTerms}"/>
  <Url type="application/x-suggestions+json" template="{{ url_for('page.complete', _external=true) }}?q={searchTerms}"/>
</OpenSearchDescription>
