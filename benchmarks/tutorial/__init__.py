"""Jobs written as tutorials write them. These files are copied to the test host."""
