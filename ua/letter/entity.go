package letter

import (
	"cmp"
	"io"
	"regexp"
	"strings"

	"example.org/ums/ua/letter/internal/syntax"
	"example.org/ums/ua/letter/internal/transcode"
)

const (
	typePlain   = "text/plain"
	typeMessage = "message/rfc822"
	typeGlobal  = "message/global"
	typeBytes   = "application/octet-stream"
)

// tokenPattern follows RFC 2045 section 5.1.
var tokenPattern = regexp.MustCompile(`^[\w!#$&^.+-]+$`)

func isToken(text string, longest int) bool {
	return len(text) <= longest && tokenPattern.MatchString(text)
}

// isMediaType follows RFC 6838 section 4.2.
func isMediaType(text string) bool {
	const longest = 127
	kind, subtype, _ := strings.Cut(text, "/")
	return isToken(kind, longest) && isToken(subtype, longest)
}

// entity is a message or one of its parts (RFC 2045 section 2.4).
type entity struct {
	mediaType   string
	charset     string
	boundary    string
	disposition string
	name        string
	body        io.Reader // decoded from its transfer encoding
}

// newEntity describes the body that follows a header. A missing or malformed
// type gives way to defaultType (RFC 2045 section 5.2).
func newEntity(f fields, body io.Reader, defaultType string) entity {
	mediaType, typeParams := syntax.ParseParams(f.text("content-type"))
	disposition, dispositionParams := syntax.ParseParams(f.text("content-disposition"))
	if mediaType == typeBytes && isComposite(typeParams["type"]) {
		mediaType = typeParams["type"] // see Attachment.writeTo
	}
	if !isMediaType(mediaType) {
		mediaType = defaultType
	}
	body, _ = Decode(f.encoding(), body)
	return entity{
		mediaType:   mediaType,
		charset:     typeParams.Text("charset"),
		boundary:    boundaryIn(typeParams),
		disposition: disposition,
		name:        cmp.Or(dispositionParams.Text("filename"), typeParams.Text("name")),
		body:        body,
	}
}

func (f fields) encoding() string {
	encoding, _ := syntax.ParseParams(f.text("content-transfer-encoding"))
	return strings.Trim(encoding, `"`)
}

// Decode undoes a transfer encoding (RFC 2045 section 6), named in lower case.
// If it is not known, the body comes back as it is.
func Decode(encoding string, body io.Reader) (decoded io.Reader, known bool) {
	switch encoding {
	case "base64":
		return transcode.FromBase64(body), true
	case "quoted-printable":
		return transcode.FromQuotedPrintable(body), true
	}
	return body, IsIdentity(encoding)
}

// IsIdentity reports whether a transfer encoding leaves every byte as it is.
func IsIdentity(encoding string) bool {
	return encoding == "" || encoding == "7bit" || encoding == "8bit" || encoding == "binary"
}

// isComposite reports whether a type holds other entities (RFC 2046 section 5).
func isComposite(mediaType string) bool {
	return strings.HasPrefix(mediaType, "message/") || strings.HasPrefix(mediaType, "multipart/")
}

// form is the way in which an entity can be shown.
type form int

const (
	formOpaque form = iota
	formPlain
	formOtherText // readable as it is, but second to plain text
	formHTML
	formMessage
	formMultipart
)

func (e entity) form() form {
	switch e.mediaType {
	case typePlain, "message/delivery-status", "message/global-delivery-status",
		"message/disposition-notification", "message/feedback-report":
		return formPlain
	case "text/html", "text/x-amp-html", "text/watch-html":
		return formHTML
	case typeMessage, typeGlobal:
		return formMessage
	case "text/calendar", "text/vcard", "text/x-vcard", "text/csv", "text/rtf":
		return formOpaque // meant for a program
	}
	switch kind, _, _ := strings.Cut(e.mediaType, "/"); {
	case kind == "text":
		return formOtherText // RFC 2046 section 4.1.4
	case kind != "multipart":
		return formOpaque
	case e.boundary == "":
		return formOtherText
	}
	return formMultipart
}

// isFile reports whether the sender meant the entity to be saved.
func (e entity) isFile() bool { return e.name != "" || e.disposition == "attachment" }

// isShownFile reports whether a file is also part of the text: a forwarded
// message, or plain text that asks to be (RFC 2183 section 2.1).
func (e entity) isShownFile() bool {
	return e.form() == formMessage || e.form() == formPlain && e.disposition == "inline"
}
