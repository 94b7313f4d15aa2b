package main

import "example.com/app/shop/wiring"

func main() { wiring.Container() }
