colour: red
size: 1
repository: none
