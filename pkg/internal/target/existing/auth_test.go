package existing

import (
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/idpbuilder/idpbuilder/pkg/internal/client/kube"
)

func TestTheOIDCAuthProviderSendsItsToken(t *testing.T) {
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 99999999999}`)) + ".e30"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	client, err := kube.NewClient(&rest.Config{Host: server.URL, AuthProvider: &api.AuthProviderConfig{
		Name:   "oidc",
		Config: map[string]string{"idp-issuer-url": server.URL, "client-id": "kubectl", "id-token": token},
	}})
	if err == nil {
		err = client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(t.Context()).Error()
	}
	if err != nil {
		t.Fatal(err)
	}
}
