package webhook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.org/ums/ta/wire"
	"example.org/ums/ua/inlet"
	"example.org/ums/ua/letter"
)

const (
	formType  = "application/x-www-form-urlencoded"
	bytesType = "application/octet-stream"
	// maxStructured bounds JSON and forms, which take many times their size to decode.
	maxStructured = 1 << 20
	maxFields     = 1000
	maxFiles      = 100
)

// received is a request's message.
type received struct {
	inlet.Message
	// instruct says that the caller expects instructions in XML, as Twilio and Plivo do.
	instruct bool
}

// parse makes a message of a request's body.
func parse(header http.Header, body []byte) (got received, err error) {
	mediaType, params, err := mime.ParseMediaType(cmp.Or(header.Get("Content-Type"), formType))
	switch coding := header.Get("Content-Encoding"); {
	case err != nil:
		return got, wire.Invalid.Errorf("the Content-Type is malformed; write one like text/plain")
	case coding != "" && !strings.EqualFold(coding, "identity"):
		return got, refusef(http.StatusUnsupportedMediaType, "a hook takes no Content-Encoding; send the body as it is")
	case mediaType == "multipart/form-data":
		got, err = parseMultipart(body, params["boundary"])
	case mediaType == "message/rfc822":
		got.Mail = body
		mail, _ := letter.Summarise(bytes.NewReader(body)) // Only a reader's failure is an error.
		got.ID = mail.MessageID
	case mediaType == "application/pdf", strings.HasPrefix(mediaType, "image/"), strings.HasPrefix(mediaType, "audio/"), strings.HasPrefix(mediaType, "video/"):
		if _, named, _ := mime.ParseMediaType(header.Get("Content-Disposition")); len(body) > 0 {
			got.Files = []inlet.File{{Name: named["filename"], MediaType: mediaType, Content: body}}
		}
	default:
		got, err = parseText(mediaType, params["charset"], body)
	}
	if err == nil && strings.TrimSpace(got.Text+got.Subject) == "" && len(got.Files)+len(got.Mail) == 0 {
		err = refusef(http.StatusUnprocessableEntity, "there is nothing to post; send some text, a field called text or subject, or a file")
	}
	got.Key = cmp.Or(strings.Trim(header.Get("Idempotency-Key"), `"`), got.Key)
	return got, err
}

// formStart matches what only a form starts with.
var formStart = regexp.MustCompile(`^[\w.%\[\]-]+=`)

// parseText also takes text and JSON under the type of a form, which curl gives to all.
func parseText(mediaType, charset string, body []byte) (got received, _ error) {
	isJSON := mediaType == "application/json" || strings.HasSuffix(mediaType, "+json")
	if !isJSON && mediaType != formType && mediaType != "text/plain" {
		return got, refusef(http.StatusUnsupportedMediaType,
			"a hook takes text/plain, JSON, a form, multipart/form-data, message/rfc822, or an image, audio, video or PDF, and not %.60s", mediaType)
	}
	text, err := decode(charset, body)
	trimmed := strings.TrimSpace(text)
	switch {
	case err != nil:
		return got, err
	case isJSON, mediaType == formType && strings.HasPrefix(trimmed, "{") && json.Valid([]byte(trimmed)):
		return parseJSON(trimmed)
	case mediaType == formType && isForm(trimmed):
		return parseForm(strings.TrimRight(trimmed, "&"), charset)
	}
	got.Text = text
	return got, nil
}

// isForm tells a form from text such as "load=5 on db1".
func isForm(text string) bool {
	name, _, _ := strings.Cut(text, "=")
	return formStart.MatchString(text) && (isKnown(name) || !strings.ContainsAny(text, " \n"))
}

// decode returns text as UTF-8. A byte order mark overrides the charset.
func decode(charset string, raw []byte) (string, error) {
	var decoder transform.Transformer = transform.Nop
	if charset != "" {
		encoding, err := htmlindex.Get(charset)
		if err != nil {
			return "", refusef(http.StatusUnsupportedMediaType, "the charset %.40q is unknown; send UTF-8", charset)
		}
		if encoding != unicode.UTF8 && !strings.EqualFold(charset, "us-ascii") {
			decoder = encoding.NewDecoder()
		}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(decoder), raw)
	if at := bytes.IndexByte(text, 0); at >= 0 {
		return "", wire.Invalid.Errorf("the text has a NUL at byte %d; if it is UTF-16, name that charset, and if it is a file, send it in multipart/form-data", at)
	}
	if err != nil || !utf8.Valid(text) {
		return "", wire.Invalid.Errorf("the text is not UTF-8; convert it, or name its charset, as in Content-Type: text/plain; charset=windows-1252")
	}
	return string(text), nil
}

func checkStructured(text string) error {
	if len(text) > maxStructured {
		return wire.TooLarge.Errorf("JSON or a form may have 1 MiB; send more as text/plain, or as a file in multipart/form-data")
	}
	return nil
}

func parseForm(text, charset string) (received, error) {
	if err := checkStructured(text); err != nil {
		return received{}, err
	}
	f := fields{}
	// Programs do not always escape a semicolon, and none parts fields by one.
	values, err := url.ParseQuery(strings.ReplaceAll(text, ";", "%3B"))
	// A field with no value shows an ampersand that was meant as text.
	for pair := range strings.SplitSeq(text, "&") {
		if !strings.Contains(pair, "=") && pair != "" {
			err = errors.New("an ampersand is not escaped")
		}
	}
	if err != nil {
		return received{}, wire.Invalid.Errorf("the form is malformed (%.80v); escape its values, as curl --data-urlencode does, or send it as text/plain", err)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) { // A retry must give the same message.
		for _, value := range values[name] {
			if !utf8.ValidString(value) {
				if value, err = decode(charset, []byte(value)); err != nil {
					return received{}, err
				}
			}
			f.add(name, value)
		}
	}
	got, err := f.message(nil)
	got.instruct = f.first("accountsid", "messageuuid") != ""
	return got, err
}

func parseMultipart(body []byte, boundary string) (received, error) {
	f, parts := fields{}, multipart.NewReader(bytes.NewReader(body), boundary)
	var files []inlet.File
	// The parts together are smaller than the body, so one buffer holds them all.
	contents := bytes.NewBuffer(make([]byte, 0, len(body)+bytes.MinRead))
	for count := 0; ; count++ {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // A body that is cut short gives a wrapped one.
			return f.message(files)
		}
		start := contents.Len()
		if err == nil {
			decoded, _ := letter.Decode(strings.ToLower(part.Header.Get("Content-Transfer-Encoding")), part)
			_, err = contents.ReadFrom(decoded)
		}
		if err != nil {
			return received{}, wire.Invalid.Errorf("the multipart body is malformed, or its boundary is not the one in the Content-Type")
		}
		content := contents.Bytes()[start:]
		mediaType, params, _ := mime.ParseMediaType(part.Header.Get("Content-Type"))
		switch {
		case count == maxFields || len(files) == maxFiles && part.FileName() != "":
			return received{}, wire.TooLarge.Errorf("a request may have %d fields and %d files", maxFields, maxFiles)
		case part.FileName() != "" || mediaType != "" && mediaType != "text/plain" && mediaType != "application/json" && len(content) > 0:
			if mediaType == bytesType {
				mediaType = "" // The name may say more.
			}
			files = append(files, inlet.File{Name: part.FileName(), MediaType: mime.FormatMediaType(mediaType, params), Content: content})
		case isKnown(part.FormName()):
			value, err := decode(params["charset"], content)
			if err != nil {
				return received{}, err
			}
			f.add(part.FormName(), value)
		}
	}
}
