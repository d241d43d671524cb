package private

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/spec"
)

func TestAFileAsItIsSaved(t *testing.T) {
	const pem = "-----BEGIN KEY-----\r\nabc\r\n-----END KEY-----\r\n"
	for saved, want := range map[string]string{
		"sesame": "sesame", "sesame\n": "sesame", "\ufeffsesame\r\n": "sesame", " a b \n": " a b ",
		"\xff\xfes\x00e\x00\r\x00\n\x00": "se",
		pem:                              pem, "\x00\x01\n": "\x00\x01\n", "\x80\n": "\x80\n", "\n": "",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "my key"), []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, found, err := Read(dir, spec.Key{File: "my key"}); got != want || found != (want != "") || err != nil {
			t.Errorf("%q is read as %q, %v, %v", saved, got, found, err)
		}
	}
}
