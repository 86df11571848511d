# Every test runs under CTest, and none needs a GPU.
