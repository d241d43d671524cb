package schema

import (
	"math/rand/v2"
	"strings"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	v1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"sigs.k8s.io/yaml"

	"github.com/idpbuilder/idpbuilder/pkg/internal/model/problem"
)

func randomValue(r *rand.Rand, depth int) any {
	scalars := []any{nil, true, "", "ab", "fast", "toolong", "A", "2026-01-02", 0, 1, 9, 10, 1 << 40, 1.5, 1.25}
	switch choice := r.IntN(4); {
	case depth > 0 && choice == 0:
		list := []any{}
		for range r.IntN(4) {
			list = append(list, randomValue(r, depth-1))
		}
		return list
	case depth > 0 && choice == 1:
		object := map[string]any{}
		for range r.IntN(3) {
			object[[]string{"id", "url", "size", "other"}[r.IntN(4)]] = randomValue(r, depth-1)
		}
		return object
	}
	return scalars[r.IntN(len(scalars))]
}

// The API server's own code is the reference for what is refused and what is dropped.
func TestAgreesWithAPIServer(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var (
		external v1.JSONSchemaProps
		internal apiextensions.JSONSchemaProps
	)
	must(yaml.Unmarshal([]byte(widgetSchema), &external))
	must(v1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &internal, nil))
	root, err := structural.NewStructural(&internal)
	must(err)
	validator, _, err := validation.NewSchemaValidator(&internal)
	must(err)

	checker, r := widgetChecker(t, widgetSchema), rand.New(rand.NewPCG(1, 2))
	fields := strings.Fields("mode id size count ratio note when port tags labels config hook ports from other")
	accepted := 0
	const runs = 10000
	for range runs {
		field := fields[r.IntN(len(fields))]
		spec := canonical(map[string]any{field: randomValue(r, 2)})
		doc := decode(t, widget+spec)
		object := doc.Unstructured().Object
		dropped := pruning.PruneWithOptions(object, root, true,
			structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
		defaulting.PruneNonNullableNullsWithoutDefaults(object, root)
		defaulting.Default(object, root)
		refusals := append(validation.ValidateCustomResource(nil, object, validator),
			listtype.ValidateListSetsAndMaps(nil, root, object)...)

		got := checker.Check(doc)
		// The server lets a list through where a string has a format, and so stores what nothing can read.
		if (len(refusals) > 0) != (got.Err() != nil) && !strings.HasPrefix(spec, `{"when":[`) {
			t.Fatalf("%s: the API server says %v, and we say %v", spec, refusals, lines(got))
		}
		if got.Err() == nil {
			accepted++
			if field != "hook" && len(dropped) != len(got.Of(problem.Warning)) {
				t.Fatalf("%s: the API server drops %v, and we say %v", spec, dropped, lines(got))
			}
		}
	}
	if accepted < runs/10 || accepted > runs*9/10 {
		t.Errorf("%d of %d were accepted, which tests too little", accepted, runs)
	}
}
