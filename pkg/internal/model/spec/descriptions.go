package spec

// descriptions has what editors show for the fields, by type and field.
func descriptions() map[string]string {
	return map[string]string{
		"Metadata.Name": "The package's identity: a DNS label.",

		"Spec.Aliases":         "Other Application names that displace this package when it is built in.",
		"Spec.Requires":        "Packages that must be healthy first. A built-in one is added by itself.",
		"Spec.Architectures":   "The only architectures that its images run on, such as amd64.",
		"Spec.Values":          "Defaults for ${values.NAME}, which also give the types.",
		"Spec.ValuesSchema":    "A JSON Schema that the values must pass.",
		"Spec.Secrets":         "Secrets that idpbuilder puts in the cluster, and never in Git.",
		"Spec.Images":          "Images that are built from source, and whose tags are put in the published manifests.",
		"Spec.Gitea":           "Users, organizations and OAuth clients to make in Gitea.",
		"Spec.ArgoCD":          "Accounts to make in Argo CD.",
		"Spec.DNS":             "DNS zones that a Service answers for the cluster's pods.",
		"Spec.ExtensionPoints": "Lists that other packages may add to.",
		"Spec.Extends":         "Additions to lists that other packages or the core offer.",
		"Spec.Patches":         "Kustomize patches to core objects, Applications and published documents.",
		"Spec.Links":           "Addresses to show when create ends.",
		"Spec.Tests":           "Files of Jobs, and of the objects that they need, which idpbuilder test runs.",

		"Image.Name":       "The image as the manifests name it, with no tag.",
		"Image.Context":    "The directory to build in, from the package's.",
		"Image.Dockerfile": "Its path from the context. The default is Dockerfile.",
		"Image.Target":     "The stage to build.",
		"Image.Args":       "Build arguments.",
		"Image.Command":    "A program and its arguments, in place of a Dockerfile. It must leave $IMAGE in the engine.",
		"Image.Sources":    "The files and directories that the command reads, from the context. The default is all of that.",
		"Image.When":       "Whether it is built.",

		"Secret.NamespacesOf": "An ApplicationSet of the package. The Secret goes to each namespace that it deploys to.",
		"Secret.PerNamespace": "Give each namespace random values of its own.",
		"Secret.Literals":     "Keys with fixed values. One that fromEnv or fromFile has too is its default.",
		"Secret.FromEnv":      "Keys, each with the name of the variable that holds its value.",
		"Secret.FromFile":     "Keys, each with the path of the file that holds its value.",
		"Secret.Templates":    "Keys that are made of others, such as postgres://app:{{ .password | urlquery }}@db.",
		"Secret.ByNamespace":  "Other sources for some keys, by namespace.",
		"Secret.Generate":     "The keys, each of which gets a random value.",
		"ExtensionPoint.Path": "A Crossplane field path, such as spec.parameters[1].enum.",
		"Extension.Point":     "PACKAGE/NAME",
		"Extension.Optional":  "Do nothing when the package is not installed.",
		"Patch.Patch":         "A strategic merge patch or a list of JSON patch operations, as text or as YAML.",
		"Patch.Optional":      "Do nothing when nothing matches.",
		"Target.Path":         "A pattern for published files, such as charts/*/values.yaml, from the top of the package.",
		"Target.Package":      "A package, or one of argocd, gitea, nginx and coredns.",

		"Gitea.Users":         "Each Secret gets username and password.",
		"Gitea.Organizations": "Several packages may name one organization, each with teams of its own.",
		"Gitea.OAuthClients":  "OpenID Connect clients. Each Secret gets client-id, client-secret, issuer and ca.crt.",
		"ArgoCD.Accounts": "Local accounts, with the rights that argocd/rbac-policy gives them. " +
			"Each Secret gets username, password and ca.crt.",
		"Team.Members":     "Users that this or another package declares.",
		"OAuthClient.Name": "What Gitea calls it when it asks a user for consent.",
	}
}
