// The operator of NoDefaultsPolicy. See custom-packages/no-defaults-policy/README.md.
package main

import (
	"flag"
	"fmt"
	"log/slog"
	"os"

	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/idpbuilder/idpbuilder/operators/no-defaults-policy/internal/connect"
	"github.com/idpbuilder/idpbuilder/operators/no-defaults-policy/internal/controller"
)

func main() {
	var options controller.Options
	name := flag.String("name", "", "the idpbuilder cluster, when this runs outside it")
	flag.StringVar(&options.ProbeAddress, "probe-address", "", "where to serve /healthz and /readyz")
	flag.StringVar(&options.Deployment, "deployment", "",
		"the operator's own Deployment, whose deletion makes it clear its annotations")
	flag.Parse()

	klog.SetSlogLogger(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	log.SetLogger(klog.Background())
	log.Log.Info("starting the operator")

	config, err := connect.Config(*name)
	if err == nil {
		err = controller.Run(signals.SetupSignalHandler(), config, options)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}
