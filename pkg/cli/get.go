package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

// readTimeout bounds a command that only reads.
const readTimeout = time.Minute

type getOptions struct {
	locator  workflow.Locator
	packages []string
	output   *choice
}

func newGet() *cobra.Command {
	o := &getOptions{}
	sub := func(name, short string, run func(context.Context, *cobra.Command) error) *cobra.Command {
		return &cobra.Command{Use: name, Aliases: []string{strings.TrimSuffix(name, "s")}, Short: short, Args: cobra.NoArgs,
			RunE: func(command *cobra.Command, _ []string) error {
				ctx, cancel := context.WithTimeout(command.Context(), readTimeout)
				defer cancel()
				return run(ctx, command)
			}}
	}
	command := group("get", "Show secrets, packages, clusters or the CA",
		sub("secrets", "Show the platform's passwords and tokens", o.secrets),
		sub("packages", "Show the core and each Application, and whether it is healthy", o.listPackages),
		sub("clusters", "Show the clusters that idpbuilder made", o.clusters),
		sub("ca", "Print the certificate to trust", o.ca))
	command.Example = "  idpbuilder get secrets -p gitea -o json"
	flags := command.PersistentFlags()
	flags.StringSliceVarP(&o.packages, "packages", "p", nil, "show only these packages")
	addLocator(flags, &o.locator)
	o.output = addChoice(command, flags, "output", "o", "format", "table", "json", "yaml")
	return command
}

func (o *getOptions) secrets(ctx context.Context, command *cobra.Command) error {
	p, err := o.locator.Open(ctx)
	if err != nil {
		return err
	}
	secrets, err := p.Secrets(ctx, o.packages)
	if err != nil {
		return err
	}
	if len(secrets) == 0 {
		fmt.Fprintln(os.Stderr, "no secrets found")
	}
	return printRows(command.OutOrStdout(), o.output.value, secrets, "NAME NAMESPACE USERNAME PASSWORD TOKEN DATA", func(s workflow.Secret) []string {
		var data []string
		for _, key := range slices.Sorted(maps.Keys(s.Data)) {
			if !s.IsCore {
				data = append(data, key+"="+s.Data[key])
			}
		}
		return []string{s.Name, s.Namespace, s.Username, s.Password, s.Token, strings.Join(data, ", ")}
	})
}

func (o *getOptions) listPackages(ctx context.Context, command *cobra.Command) error {
	p, err := o.locator.Open(ctx)
	if err != nil {
		return err
	}
	packages, err := p.Packages(ctx, o.packages)
	if err != nil {
		return err
	}
	return printRows(command.OutOrStdout(), o.output.value, packages, "NAME NAMESPACE TYPE STATUS GIT-REPOSITORY", func(p workflow.Package) []string {
		return []string{p.Name, p.Namespace, p.Type, p.Status, p.GitRepository}
	})
}

func (o *getOptions) ca(ctx context.Context, command *cobra.Command) error {
	p, err := o.locator.Open(ctx)
	if err != nil {
		return err
	}
	certificate, err := p.CA(ctx)
	if err == nil {
		_, err = command.OutOrStdout().Write(certificate)
	}
	return err
}

func (o *getOptions) clusters(ctx context.Context, command *cobra.Command) error {
	clusters, err := o.locator.Clusters(ctx, func(text string) { fmt.Fprintln(os.Stderr, "warning:", text) })
	if err != nil {
		return err
	}
	return printRows(command.OutOrStdout(), o.output.value, clusters, "NAME EXTERNAL-PORT KUBE-API TLS KUBE-PORT NODES", func(c workflow.Cluster) []string {
		var nodes []string
		for _, node := range c.Nodes {
			nodes = append(nodes, node.Name)
		}
		return []string{c.Name, strconv.Itoa(c.ExternalPort), c.URLKubeAPI, strconv.FormatBool(c.TLSCheck), strconv.Itoa(c.KubePort), strings.Join(nodes, ",")}
	})
}
