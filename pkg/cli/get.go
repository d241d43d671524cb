package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

type getOptions struct {
	*console
	cluster  *clusterFlags
	packages []string
	output   *choice
}

func newGet(console *console) *cobra.Command {
	o := &getOptions{console: console}
	member := func(name, short, example string, run func(context.Context) error) *cobra.Command {
		command := &cobra.Command{Use: name, Short: short, Example: examples(example), Args: cobra.NoArgs}
		if singular, found := strings.CutSuffix(name, "s"); found {
			command.Aliases = []string{singular}
		}
		command.RunE = func(command *cobra.Command, _ []string) error {
			ctx, cancel := context.WithTimeout(command.Context(), readTimeout)
			defer cancel()
			return run(ctx)
		}
		return command
	}
	command := group(
		&cobra.Command{
			Use: "get", Short: "Show secrets, packages, clusters or the CA", Example: examples("idpbuilder get secrets"),
		},
		member("secrets", "Show the platform's passwords and tokens", "idpbuilder get secrets -p gitea -o json", o.secrets),
		member("packages", "Show the core and each Application, and whether it is healthy",
			"idpbuilder get packages -p hello", o.listPackages),
		member("clusters", "Show the clusters that idpbuilder made", "idpbuilder get clusters -o yaml", o.clusters),
		member("ca", "Print the certificate to trust", "idpbuilder get ca > idpbuilder.crt", o.ca))
	flags := command.PersistentFlags()
	flags.StringSliceVarP(&o.packages, "packages", "p", nil, "show only these packages")
	o.cluster = addReadingFlags(flags)
	o.output = addChoice(command, flags, "output", "o", "format", "table", "json", "yaml")
	return command
}

func (o *getOptions) secrets(ctx context.Context) error {
	platform, err := o.cluster.open(ctx, o.console)
	if err != nil {
		return err
	}
	secrets, err := platform.Secrets(ctx, o.packages)
	if err != nil {
		return err
	}
	if len(secrets) == 0 {
		o.say("no secrets found")
	}
	return printRows(o.Out, o.output.value, secrets, secretsHeader, secretCells)
}

const secretsHeader = "NAME NAMESPACE USERNAME PASSWORD TOKEN DATA"

// secretCells puts any Secret's login in the login's columns. In JSON only the core's have those fields.
func secretCells(secret workflow.Secret) []string {
	login, other := make([]string, 3), []string{}
	for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
		column := slices.Index([]string{"username", "password", "token"}, strings.ToLower(key))
		if column >= 0 && login[column] == "" {
			login[column] = secret.Data[key]
		} else if !secret.IsCore {
			other = append(other, key+"="+secret.Data[key])
		}
	}
	return slices.Concat([]string{secret.Name, secret.Namespace}, login, []string{strings.Join(other, ", ")})
}

func (o *getOptions) listPackages(ctx context.Context) error {
	platform, err := o.cluster.open(ctx, o.console)
	if err != nil {
		return err
	}
	packages, err := platform.Packages(ctx, o.packages)
	if err != nil {
		return err
	}
	const header = "NAME NAMESPACE TYPE STATUS GIT-REPOSITORY"
	return printRows(o.Out, o.output.value, packages, header, func(p workflow.Package) []string {
		return []string{p.Name, p.Namespace, p.Type, p.Status, p.GitRepository}
	})
}

func (o *getOptions) ca(ctx context.Context) error {
	platform, err := o.cluster.open(ctx, o.console)
	if err != nil {
		return err
	}
	certificate, err := platform.CA(ctx)
	if err == nil {
		_, err = o.Out.Write(certificate)
	}
	return err
}

// clusters chooses none, and so reads no file of flags: it lists all, unless one is typed.
func (o *getOptions) clusters(ctx context.Context) error {
	clusters, err := o.cluster.Clusters(ctx, func(text string) { o.say("warning: %s", text) })
	if err != nil {
		return err
	}
	const header = "NAME EXTERNAL-PORT KUBE-API TLS KUBE-PORT NODES STATUS"
	return printRows(o.Out, o.output.value, clusters, header, func(c workflow.Cluster) []string {
		var nodes []string
		for _, node := range c.Nodes {
			nodes = append(nodes, node.Name)
		}
		return []string{
			c.Name, strconv.Itoa(c.ExternalPort), c.URLKubeAPI, strconv.FormatBool(c.TLSCheck), strconv.Itoa(c.KubePort),
			strings.Join(nodes, ","), cmp.Or(c.Status, "running"),
		}
	})
}
