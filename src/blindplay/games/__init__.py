"""Where games come from and how they are driven. The only importer of the toolkit."""
