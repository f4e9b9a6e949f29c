{% load static %}<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>Orbweave</ShortName>
  <Description>Search with Orbweave at {{ origin }}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml">{{ origin }}{% static 'web/icon.svg' %}</Image>
  <Url type="text/html" method="get" template="{{ origin }}{% url 'search' %}?q={searchTerms}"/>
</OpenSearchDescription>
