package cli

import (
	"github.com/spf13/pflag"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
	"github.com/idpbuilder/idpbuilder/pkg/internal/model/settings"
	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

// networkFlags are the flags for certificates and mirrors.
type networkFlags struct {
	extraCA, mirrors []string
	cert, key        string
}

// addFetchFlags adds what every command needs that may fetch a package.
func (f *networkFlags) addFetchFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.extraCA, "extra-ca", nil,
		"also trust the authorities in this `file` (repeatable; --extra-ca= drops the earlier ones)")
}

func (f *networkFlags) addClusterFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.mirrors, "registry-mirror", nil,
		"pull through a mirror: `[REGISTRY=]URL`, by default for docker.io (repeatable)")
	flags.StringVar(&f.cert, "tls-cert", "",
		"serve this certificate: a `file` with its chain (--tls-cert= goes back to a generated one)")
	flags.StringVar(&f.key, "tls-key", "", "the `file` with that certificate's key")
}

// build reads the files that the flags name, and adds their faults to problems.
func (f *networkFlags) build(flags *pflag.FlagSet, problems *problem.List) (network workflow.Network) {
	if flags.Changed("extra-ca") {
		problems.Add(network.ReadExtraCA(f.extraCA))
	}
	if flags.Changed("tls-cert") || flags.Changed("tls-key") {
		problems.Add(network.ReadCertificate(f.cert, f.key))
	}
	if flags.Changed("registry-mirror") {
		var err error
		if network.Mirrors, err = settings.ParseMirrors(f.mirrors); err != nil {
			problems.Errorf(problem.Place{File: "--registry-mirror"}, "%v", err)
		}
	}
	return network
}
