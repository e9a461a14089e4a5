ERROR = 'error: admission webhook "widgets.example.com" denied the request: replica spread is invalid'
COMPILE_ERROR = "pkg/spread/spread.go:41:9: undefined: widgets.NewSpreader"
BUG = "OCPBUGS-41"
OTHER_ERROR = "error: the chart of the gadget operator is invalid"
