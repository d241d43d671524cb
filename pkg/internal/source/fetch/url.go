package fetch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

var errPassword = errors.New("not a valid URL: percent-encode the special characters of a password")

// Git is a place in a Git repository.
type Git struct {
	// Dir is a directory or a file inside the repository, clean and slash-separated. It is empty for the top.
	Dir string
	// Ref is a branch, a tag or a commit. It is empty for the default branch.
	Ref string

	repo         address
	noSubmodules bool
	timeout      time.Duration
	// ranges lets Ref be a range of versions, among the tags that start with tagPrefix.
	ranges    bool
	tagPrefix string
}

// address is where a repository is.
type address struct {
	scheme, user, password, host, port string
	// path has no slash at its end. It has none at its start only in the form user@host:path.
	path string
}

// ID names the place without its ref or the way to reach it, as in github.com/org/repo//dir.
// It has no port, because one server has different ports for HTTPS and SSH.
func (g *Git) ID() string {
	id := g.repo.host + "/" + g.repo.name()
	if g.repo.scheme == "file" {
		id = "file://" + id
	}
	if g.Dir != "" {
		id += "//" + g.Dir
	}
	return id
}

// String returns the URL without credentials, for messages.
func (g *Git) String() string {
	text := g.repo.String()
	if g.Dir != "" {
		text += "//" + g.Dir
	}
	if g.Ref != "" {
		text += "?ref=" + g.Ref
	}
	return text
}

// RepoName returns the last part of the repository's path, without .git.
func (g *Git) RepoName() string { return path.Base(g.repo.name()) }

// Repository returns the top of a repository as an Argo CD source names it. The URL has no directory and no
// query, and the revision may also be a range of versions, for the highest of the tags after tagPrefix.
func Repository(repoURL, revision, tagPrefix string) (*Git, error) {
	repo, err := parseAddress(repoURL)
	if err == nil {
		err = repo.check()
	}
	if err != nil {
		return nil, problem.New("%s: %v", Redact(repoURL), err)
	}
	return &Git{Ref: revision, repo: repo, ranges: true, tagPrefix: tagPrefix}, nil
}

// Redact returns a URL, which need not be valid, without the parts that may hold credentials.
func Redact(text string) string {
	if at := strings.LastIndex(text, "@"); at >= 0 {
		text = regexp.MustCompile(`^[a-zA-Z+:]+://`).FindString(text) + text[at+1:]
	}
	// The last @ may have been inside the query, whose rest then follows an &.
	return text[:strings.IndexAny(text+"?", "?&")]
}

func (a address) name() string {
	return strings.Trim(strings.TrimSuffix(a.path, ".git"), "/")
}

func (a address) authority() string {
	host := a.host
	if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if a.port != "" {
		host += ":" + a.port
	}
	return host
}

func (a address) String() string {
	user := ""
	if a.scheme == "ssh" && a.user != "" {
		user = a.user + "@"
	}
	if !strings.HasPrefix(a.path, "/") {
		return user + a.authority() + ":" + a.path
	}
	return a.scheme + "://" + user + a.authority() + a.path
}

func (a address) check() error {
	switch {
	case a.scheme == "file" && a.host != "":
		return errors.New("a file URL has three slashes and an absolute path: file:///path/to/repo")
	case a.scheme != "file" && (a.host == "" || a.host[0] == '-'):
		return errors.New("the URL has no host")
	case a.name() == "" || a.path[0] == '-':
		return errors.New("the URL names no repository")
	case a.scheme != "file" && strings.Contains(a.path, "@"):
		return errPassword
	case strings.ContainsFunc(a.user+a.password+a.host+a.path, unicode.IsControl):
		return errors.New("the URL holds a control character")
	}
	return nil
}

func parseGit(text string) (*Git, error) {
	g := &Git{}
	location, query, _ := strings.Cut(text, "?")
	var err error
	if g.repo, err = parseAddress(location); err == nil {
		err = cmp.Or(g.splitPath(), g.repo.check(), g.readQuery(query))
	}
	// With a slash in it, a password that starts with digits reads as a port and a path.
	if err == nil && regexp.MustCompile(`://[^/@]*:\d*(/[^/]+)+@`).MatchString(location) {
		err = errPassword
	}
	if err != nil {
		return nil, problem.New("%s: %v", Redact(text), err)
	}
	return g, nil
}

// parseAddress never returns the URL library's errors, which quote passwords.
func parseAddress(text string) (address, error) {
	text = regexp.MustCompile(`(?i)^git::`).ReplaceAllString(text, "")
	text = regexp.MustCompile(`(?i)^github\.com[/:]`).ReplaceAllString(text, "https://github.com/")
	// kustomize also takes a colon here, where a URL has a slash.
	text = regexp.MustCompile(`(?i)^(ssh://[\w.-]+@github\.com):(\d*[^\d/])`).ReplaceAllString(text, "$1/$2")
	scpStyle := regexp.MustCompile(`^([\w.-]+)@(?:([\w.-]+)|\[([\da-fA-F:]+)\])[:/](.*)$`)
	if m := scpStyle.FindStringSubmatch(text); m != nil {
		return address{scheme: "ssh", user: m[1], host: strings.ToLower(m[2] + m[3]), path: strings.TrimRight(m[4], "/")}, nil
	}
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Opaque != "" || u.Scheme == "":
		return address{}, errors.New("not a valid Git URL: write https://host/org/repo or git@host:org/repo, " +
			"and percent-encode the special characters of a password")
	case !slices.Contains([]string{"https", "http", "ssh", "file"}, u.Scheme):
		return address{}, fmt.Errorf("%s:// is not supported: use https, http, ssh or file", u.Scheme)
	case u.Fragment != "":
		return address{}, errors.New("a Git URL has no #: name a branch, tag or commit with ?ref=")
	}
	a := address{
		scheme: u.Scheme, user: u.User.Username(),
		host: strings.ToLower(u.Hostname()), port: u.Port(), path: strings.TrimRight(u.Path, "/"),
	}
	a.password, _ = u.User.Password()
	if a.port == map[string]string{"https": "443", "http": "80", "ssh": "22"}[a.scheme] {
		a.port = ""
	}
	return a, nil
}

// splitPath moves what follows the repository to Dir. The repository ends at //, after _git/NAME
// (Azure DevOps) or at .git, and otherwise after org/repo.
func (g *Git) splitPath() error {
	whole := g.repo.path
	patterns := []string{`^(.+?)//(.*)$`, `^(.*/_git/[^/]+)(.*)$`, `^(.+?\.git)(/.*|)$`}
	if g.repo.scheme != "file" {
		patterns = append(patterns, `^(/?[^/]+/[^/]+)(.*)$`)
	}
	for _, pattern := range patterns {
		if m := regexp.MustCompile(pattern).FindStringSubmatch(whole); m != nil {
			g.repo.path, g.Dir = m[1], path.Clean(strings.TrimLeft(m[2], "/"))
			break
		}
	}
	page := regexp.MustCompile(`^(?:tree|blob)/([^/]+)/?(.*)$`).FindStringSubmatch(g.Dir)
	switch {
	case g.Dir == ".":
		g.Dir = ""
	case g.Dir == ".." || strings.HasPrefix(g.Dir, "../"):
		return errors.New("the directory is outside the repository")
	case strings.Contains(g.Dir, `\`) || strings.ContainsFunc(g.Dir, unicode.IsControl):
		return errors.New("the directory holds a backslash or a control character: separate its parts with /")
	case page != nil && g.repo.host == "github.com" && !strings.Contains(whole, "//"):
		return fmt.Errorf("this is the address of a web page: write %s", &Git{repo: g.repo, Dir: page[2], Ref: page[1]})
	}
	return nil
}

func (g *Git) readQuery(query string) error {
	// No ref has a space, and many have a plus sign.
	values, err := url.ParseQuery(strings.ReplaceAll(query, "+", "%2B"))
	if err != nil {
		return errors.New("what follows ? is not valid: write ?ref=NAME&submodules=false")
	}
	// Terraform's URLs have depth, which asks for what is done anyway.
	known := []string{"ref", "version", "submodules", "timeout", "depth"}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if strings.Contains(key, "@") {
			return errPassword
		}
		if !slices.Contains(known, key) {
			return fmt.Errorf("unknown parameter %q%s: the known ones are ref, version, submodules and timeout",
				key, problem.Suggest(key, known))
		}
	}
	if g.Ref = cmp.Or(values.Get("ref"), values.Get("version")); strings.ContainsFunc(g.Ref, unicode.IsControl) {
		return errors.New("the ref holds a control character")
	}
	submodules, err := strconv.ParseBool(cmp.Or(values.Get("submodules"), "true"))
	if err != nil {
		return errors.New("submodules must be true or false")
	}
	g.noSubmodules = !submodules
	if text := values.Get("timeout"); text != "" {
		if strings.Trim(text, "0123456789") == "" {
			text += "s"
		}
		if g.timeout, err = time.ParseDuration(text); err != nil || g.timeout <= 0 {
			return errors.New("timeout must be a number of seconds, or a duration such as 2m")
		}
	}
	return nil
}
