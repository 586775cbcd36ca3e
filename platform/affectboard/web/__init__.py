"""What the pages, the console and the API share: middleware, forms, downloads and caching."""
