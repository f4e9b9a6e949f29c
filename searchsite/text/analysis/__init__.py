"""From text to terms: tokens, stems, languages, dates and similarity."""
