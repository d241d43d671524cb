package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/idpbuilder/idpbuilder/pkg/internal/workflow"
)

type getOptions struct {
	*console
	cluster  *clusterFlags
	packages []string
	output   *choice
	args     []string
}

func newGet(console *console) *cobra.Command {
	o := &getOptions{console: console}
	member := func(name, short, example string, run func(context.Context) error) *cobra.Command {
		command := &cobra.Command{Use: name, Short: short, Example: examples(example), Args: cobra.NoArgs}
		if singular, found := strings.CutSuffix(name, "s"); found {
			command.Aliases = []string{singular}
		}
		command.RunE = func(command *cobra.Command, args []string) error {
			o.args = args
			ctx, cancel := context.WithTimeout(command.Context(), readTimeout)
			defer cancel()
			return run(ctx)
		}
		return command
	}
	secrets := member("secrets", "Show the platform's passwords and tokens", "", o.secrets)
	secrets.Use, secrets.Args = "secrets [NAME [KEY]]", cobra.MaximumNArgs(2)
	secrets.Long = `Show the platform's passwords and tokens. With a name, print one value: that of the key, or else the
password, or else the only one. NAME is a Secret's, NAMESPACE/NAME, argocd or gitea.`
	secrets.Example = examples(
		"idpbuilder get secrets -p gitea -o json", "idpbuilder get secrets argocd", "idpbuilder get secrets gitea token")
	command := group(
		&cobra.Command{
			Use: "get", Short: "Show secrets, packages, clusters, settings, the kubeconfig or the CA",
			Example: examples("idpbuilder get secrets"),
		},
		secrets,
		member("config", "Print what the cluster remembers, as a file of flags",
			"idpbuilder get config > platform.yaml", o.config),
		member("kubeconfig", "Print a kubeconfig for the cluster alone",
			"idpbuilder get kubeconfig > kubeconfig", o.kubeconfig),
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
	if len(o.args) > 0 {
		return o.oneSecret(secrets)
	} else if len(secrets) == 0 {
		o.say("no secrets found")
	}
	return printRows(o.Out, o.output.value, secrets, secretsHeader, secretCells)
}

func (o *getOptions) oneSecret(secrets []workflow.Secret) error {
	secret, err := workflow.FindSecret(secrets, o.args[0])
	if err != nil {
		return err
	} else if len(o.args) == 1 && o.output.value != "table" {
		return printData(o.Out, o.output.value, secret)
	}
	value, err := secret.Value(strings.Join(o.args[1:], ""))
	if err != nil {
		return err
	} else if o.output.value != "table" {
		return printData(o.Out, o.output.value, value)
	}
	_, err = fmt.Fprintln(o.Out, strings.TrimSuffix(value, "\n"))
	return err
}

// printYAML writes a file that a platform gives, as it is or as JSON.
func (o *getOptions) printYAML(ctx context.Context, file func(*workflow.Platform) ([]byte, error)) error {
	platform, err := o.cluster.open(ctx, o.console)
	if err != nil {
		return err
	}
	text, err := file(platform)
	if err == nil && o.output.value == "json" {
		if text, err = yaml.YAMLToJSON(text); err == nil {
			return printData(o.Out, "json", json.RawMessage(text))
		}
	}
	if err == nil {
		_, err = o.Out.Write(text)
	}
	return err
}

func (o *getOptions) config(ctx context.Context) error {
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir) // as the packages' paths are stored
	}
	if err != nil {
		return err
	}
	places := configPlaces()
	top := filepath.Join(dir, filepath.Dir(places[len(places)-1]))
	return o.printYAML(ctx, func(platform *workflow.Platform) ([]byte, error) { return platform.Config(ctx, dir, top) })
}

func (o *getOptions) kubeconfig(ctx context.Context) error {
	return o.printYAML(ctx, func(platform *workflow.Platform) ([]byte, error) { return o.cluster.KubeconfigOf(platform) })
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
	for _, key := range secret.Hidden {
		other = append(other, key+"=(hidden)")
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
