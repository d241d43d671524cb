image: "" # required
