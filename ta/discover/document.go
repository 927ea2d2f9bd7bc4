package discover

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"example.org/ums/keys"
)

const (
	documentVersion = 1
	maxDocument     = 16 << 10

	// byteOrderMark is what some Windows editors put before a file's text.
	byteOrderMark = "\ufeff"
)

// document is a Record as it is published.
type document struct {
	Version   int         `json:"version"`
	Domain    keys.Domain `json:"domain"`
	Endpoints []string    `json:"endpoints"`
	Key       string      `json:"key"`
}

func encodeDocument(record Record) ([]byte, error) {
	if err := record.Check(); err != nil {
		return nil, err
	}
	data, err := json.MarshalIndent(document{
		Version:   documentVersion,
		Domain:    record.Domain,
		Endpoints: record.Endpoints,
		Key:       record.Key.String(),
	}, "", "  ")
	return append(data, '\n'), err
}

// decodeDocument returns a record that passes Check and is about domain.
func decodeDocument(data []byte, domain keys.Domain) (Record, error) {
	if len(data) > maxDocument {
		return Record{}, fmt.Errorf("the document is over %d bytes", maxDocument)
	}
	doc, err := parseDocument(data)
	if err != nil {
		return Record{}, err
	}
	if doc.Domain != domain {
		return Record{}, fmt.Errorf("the document is about %.80q, not %s", doc.Domain, domain)
	}
	key, err := keys.ParsePublic(doc.Key)
	if err != nil {
		return Record{}, fmt.Errorf("%.80q is not a usable public key", doc.Key)
	}
	record := Record{Domain: domain, Key: key, Endpoints: doc.Endpoints}
	if err := record.Check(); err != nil {
		return Record{}, err
	}
	return record, nil
}

// parseDocument reads the version first, since another may have other fields.
func parseDocument(data []byte) (document, error) {
	var fields object
	if json.Unmarshal(bytes.TrimPrefix(data, []byte(byteOrderMark)), &fields) != nil {
		return document{}, errors.New("the document is not a JSON object")
	}
	var doc document
	if err := readField(fields, "version", &doc.Version); err != nil {
		return document{}, err
	}
	if doc.Version != documentVersion {
		return document{}, fmt.Errorf("the document has version %d, and this server reads only %d", doc.Version, documentVersion)
	}
	err := cmp.Or(
		readField(fields, "domain", &doc.Domain),
		readField(fields, "endpoints", &doc.Endpoints),
		readField(fields, "key", &doc.Key),
	)
	return doc, err
}

// object holds JSON fields by their exact names. Decoding straight into a
// struct would take the unknown field "KEY" for "key".
type object map[string]json.RawMessage

func readField[T int | string | keys.Domain | []string](fields object, name string, into *T) error {
	if json.Unmarshal(fields[name], into) != nil {
		return fmt.Errorf("the field %q is missing or of the wrong type", name)
	}
	return nil
}
