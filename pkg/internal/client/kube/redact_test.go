package kube

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestAValueIsStruckOutHoweverItIsEncoded(t *testing.T) {
	redactor := Redactor([]corev1.Secret{{Data: map[string][]byte{
		"password": []byte(`a"b&c d\e-f`), "username": []byte("administrator"), "enabled": []byte("true"),
	}}})
	for line, want := range map[string]string{
		`with a"b&c d\e-f.`:               `with [secret].`,
		`db://u:a%22b%26c%20d%5Ce-f@host`: `db://u:[secret]@host`,
		`?key=a%22b%26c+d%5Ce-f`:          `?key=[secret]`,
		`YSJiJmMgZFxlLWY=`:                `[secret]`,
		`{"key":"a\"b&c d\\e-f"}`:         `{"key":"[secret]"}`,
		`{"key":"a\"b\u0026c d\\e-f"}`:    `{"key":"[secret]"}`,
		`administrator: true`:             `administrator: true`,
	} {
		if got := redactor.Replace(line); got != want {
			t.Errorf("%s gives %s", line, got)
		}
	}
}
