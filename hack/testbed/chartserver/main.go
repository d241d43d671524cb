// Command chartserver is the testbed's Helm repository. It serves ROOT/HOST/PATH as
// https://HOST/PATH.
package main

import (
	"flag"
	"log"
	"net/http"
	"time"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:443", "address to listen on")
	root := flag.String("root", ".", "directory that holds a directory for each host")
	cert := flag.String("cert", "", "certificate file")
	key := flag.String("key", "", "private key file")
	flag.Parse()

	files := http.FileServer(http.Dir(*root))
	server := http.Server{
		Addr:              *listen,
		ReadHeaderTimeout: time.Minute,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			r.URL.Path = "/" + r.Host + r.URL.Path
			files.ServeHTTP(w, r)
		}),
	}
	log.Fatal(server.ListenAndServeTLS(*cert, *key))
}
