package spec

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/pollkeeper/pollkeeper/internal/format/document"
)

const maxSpecBytes = 256 << 10

type tag struct {
	Kind   Kind   `json:"kind,omitempty"`
	Schema string `json:"$schema,omitempty"` // editors look for it in JSON files
}

type taggedWait struct {
	tag
	Wait
}

// Parse reads and validates a spec of any kind. An error names the field, its line and the nearest valid name.
func Parse(data []byte) (Spec, error) { return ParseAs("", data) }

// ParseAs is like [Parse], but requires a spec of the given kind. The document may then leave out its kind field.
func ParseAs(kind Kind, data []byte) (Spec, error) {
	if len(data) > document.MaxSpecFileBytes {
		return nil, tooLarge()
	}
	doc, err := document.Parse(data)
	if err != nil {
		return nil, err
	}
	if len(data)-len(doc.Text("checkpoint")) > maxSpecBytes {
		return nil, tooLarge()
	}
	if stated := Kind(doc.Text("kind")); kind == "" {
		kind = stated
	} else if stated != "" && stated != kind {
		return nil, doc.Locate(document.Errorf("kind", "is %q, but this must be a %s", stated, kind))
	}
	parsed, err := decode(kind, doc)
	if err == nil {
		err = parsed.Validate()
	}
	if err != nil {
		return nil, doc.Locate(err)
	}
	return parsed, nil
}

func decode(kind Kind, doc *document.Document) (Spec, error) {
	switch kind {
	case KindWait:
		var tagged taggedWait
		err := doc.Decode(&tagged)
		return tagged.Wait, err
	case KindWatch:
		var tagged struct {
			tag
			Watch
		}
		err := doc.Decode(&tagged)
		return tagged.Watch, err
	case KindGroup:
		return decodeGroup(doc)
	case "":
		return nil, document.Errorf("kind", "is required: wait, watch or group")
	}
	return nil, document.OneOf("kind", kind, KindWait, KindWatch, KindGroup)
}

// Encode returns a spec as the JSON that [Parse] and the workflows read, kind included.
func Encode(s Spec) (json.RawMessage, error) {
	fields, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	if fields = bytes.TrimPrefix(fields, []byte("{")); len(fields) > 1 {
		fields = append([]byte(","), fields...)
	}
	return fmt.Appendf(nil, `{"kind":%q%s`, s.Kind(), fields), nil
}

func checkSize(s Spec) error {
	encoded, err := Encode(s)
	if err == nil && len(encoded) > maxSpecBytes {
		return tooLarge()
	}
	return err
}

func tooLarge() error {
	return document.Errorf("", "the spec is over the limit of %d KiB; shorten it, or split it into several", maxSpecBytes>>10)
}

// decodeGroup lets a member have a kind field, so that a wait can be pasted in from a file of its own.
func decodeGroup(doc *document.Document) (Group, error) {
	var tagged struct {
		tag
		Group
		Waits map[string]taggedWait `json:"waits"`
	}
	if err := doc.Decode(&tagged); err != nil {
		return Group{}, err
	}
	group := tagged.Group
	group.Waits = map[string]Wait{}
	for _, name := range sortedKeys(tagged.Waits) {
		if err := document.OneOf("waits."+name+".kind", tagged.Waits[name].tag.Kind, KindWait); err != nil {
			return Group{}, err
		}
		group.Waits[name] = tagged.Waits[name].Wait
	}
	return group, nil
}
