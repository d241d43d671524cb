# `make image` compiles the program.
FROM scratch
COPY operator /operator
USER 65532:65532
ENTRYPOINT ["/operator"]
