"""Jobs as the controlling machine sees them: spec, input, staging and watching."""
