"""Orbweave's Scrapy project."""
