package httpapi

import (
	_ "embed"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"sigs.k8s.io/yaml"
)

//go:embed openapi.yaml
var openAPISource []byte

// openAPISections are the parts of the source that are served, which leaves out its templates.
type openAPISections struct {
	OpenAPI    jsontext.Value `json:"openapi"`
	Info       jsontext.Value `json:"info"`
	Security   jsontext.Value `json:"security"`
	Paths      jsontext.Value `json:"paths"`
	Components jsontext.Value `json:"components"`
}

var expandOpenAPI = sync.OnceValues(func() (sections openAPISections, err error) {
	expanded, err := yaml.YAMLToJSON(openAPISource)
	if err == nil {
		err = json.Unmarshal(expanded, &sections)
	}
	return sections, err
})

func openAPI(c *call) error {
	sections, err := expandOpenAPI()
	if err != nil {
		return err
	}
	return respondJSON(c, sections)
}
