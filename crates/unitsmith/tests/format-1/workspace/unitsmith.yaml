format: 1
name: platform
default: new
