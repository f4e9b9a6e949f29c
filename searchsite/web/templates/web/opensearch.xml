{% load branding %}<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>{% site_name %}</ShortName>
  <Description>Search with {% site_name %} at {{ origin }}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image>{{ origin }}{% logo_url %}</Image>
  <Url type="text/html" method="get" template="{{ origin }}{% url 'search' %}?q={searchTerms}"/>
</OpenSearchDescription>
