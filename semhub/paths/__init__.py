"""The path compiler: values out of JSON and XML documents."""
