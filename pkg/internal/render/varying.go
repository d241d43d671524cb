package render

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"hash/crc32"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"time"
	_ "unsafe" // for go:linkname

	"github.com/Masterminds/sprig/v3"
)

// sprigTable is what Helm copies its template functions from. Helm 3's engine takes none from its caller,
// and to edit the templates instead would miss the text that values hand to tpl. Only subprocesses change it.
//
//go:linkname sprigTable github.com/Masterminds/sprig/v3.genericMap
var sprigTable map[string]any //nolint:gochecknoglobals // It is Sprig's.

// variation watches the template functions that give another result each time. A process has one at most.
type variation struct {
	original map[string]any
	called   map[string]bool
}

func newVariation() *variation { return &variation{original: sprig.GenericFuncMap()} }

// begin forgets earlier calls, and chooses between the real functions and their stand-ins.
func (v *variation) begin(repeatable bool) {
	v.called = map[string]bool{}
	for name, standIn := range standIns() {
		function := reflect.ValueOf(v.original[name])
		if repeatable {
			function = reflect.ValueOf(standIn)
		}
		sprigTable[name] = reflect.MakeFunc(function.Type(), func(args []reflect.Value) []reflect.Value {
			if v.called[name] = true; function.Type().IsVariadic() {
				return function.CallSlice(args)
			}
			return function.Call(args)
		}).Interface()
	}
	// These follow the order of a Go map. Most charts go on to sort it, so their use is not worth naming.
	for name, sorted := range map[string]any{"keys": sortedKeys, "values": sortedValues} {
		if sprigTable[name] = v.original[name]; repeatable {
			sprigTable[name] = sorted
		}
	}
}

// names returns the functions that have been called.
func (v *variation) names() []string { return slices.Sorted(maps.Keys(v.called)) }

// standIns returns functions whose results have the form of the real ones, and depend only on their arguments.
func standIns() map[string]any {
	const lower, digits = "abcdefghijklmnopqrstuvwxyz", "0123456789"
	letters := func(name, alphabet string) any {
		return func(count int) string { return seededText(alphabet, count, name) }
	}
	functions := map[string]any{
		"randAlpha":    letters("randAlpha", lower),
		"randAlphaNum": letters("randAlphaNum", lower+digits),
		"randAscii":    letters("randAscii", lower+digits),
		"randNumeric":  letters("randNumeric", digits[1:]),
		"randBytes": func(count int) string {
			return base64.StdEncoding.EncodeToString([]byte(seededText(lower, count)))
		},
		"randInt": func(low, high int) int {
			return low + int(crc32.ChecksumIEEE(fmt.Appendln(nil, low, high))>>1)%(high-low)
		},
		"shuffle": func(text string) string { return text },
		"uuidv4":  func() string { return "00000000-0000-4000-8000-000000000000" },
		"now":     standInTime,
		"ago":     func(since any) string { return seededText(digits[1:], 6, fmt.Sprint(since)) + "s" },
		"bcrypt":  func(password string) string { return "$2a$10$" + seededText(lower, 53, password) },
		"htpasswd": func(user, password string) string {
			return user + ":$2a$10$" + seededText(lower, 53, password)
		},
		"encryptAES":    func(password, text string) string { return seededText(lower, 44, password, text) },
		"genPrivateKey": func(kind string) (string, error) { c, err := seededCertificate(kind); return c.Key, err },
	}
	for _, name := range []string{"genCA", "genSelfSignedCert", "genSignedCert"} {
		functions[name], functions[name+"WithKey"] = seededCertificate, seededCertificate
	}
	return functions
}

func standInTime() time.Time { return time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC) }

// seededText repeats a few characters of a hash: enough to show that a password has changed, too few to confirm one.
func seededText(alphabet string, count int, seeds ...string) string {
	hash, text := sha256.Sum256(fmt.Appendf(nil, "%q", seeds)), make([]byte, max(count, 0))
	for i := range text {
		text[i] = alphabet[int(hash[i%6])%len(alphabet)]
	}
	return string(text)
}

type certificate struct{ Cert, Key string }

// seededCertificate returns a real one, since templates and checks may parse it.
func seededCertificate(args ...any) (certificate, error) {
	seed := sha256.Sum256(fmt.Appendln(nil, args...))
	key := ed25519.NewKeyFromSeed(seed[:])
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotBefore: standInTime(), NotAfter: standInTime()}
	cert, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	if err != nil {
		return certificate{}, err
	}
	private, err := x509.MarshalPKCS8PrivateKey(key)
	return certificate{
		Cert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})),
		Key:  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})),
	}, err
}

func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}
