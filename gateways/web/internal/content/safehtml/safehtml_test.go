package safehtml

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"example.org/ums/internal/check"
)

func clean(t testing.TB, source string, remote bool) Document {
	enclosed := func(id string) string { return map[string]string{"logo@x": "/content/logo"}[id] }
	return check.Must(Clean(strings.NewReader(source), Pictures{Enclosed: enclosed, Remote: remote, Own: "ums.example"}))(t)
}

func hostile(t testing.TB) string {
	return strings.NewReplacer("BEACON", "http://spy.example", "SITE", "https://UMS.example").Replace(string(check.Must(os.ReadFile("testdata/hostile.html"))(t)))
}

func TestWhatNewslettersNeedIsKept(t *testing.T) {
	const opens = ` target="_blank" rel="noopener noreferrer"`
	for source, want := range map[string]string{
		`<body bgcolor="#eee"><table width=600 cellpadding=0><tr><td align=center>a &lt; b</td></tr></table>`: `<body bgcolor="#eee"><table width="600" cellpadding="0"><tr><td align="center">a &lt; b</td></tr></table>`,
		`<p style="COLOR: rgb(1,2,3) !important; mso-x: 1; font: 14px/1.4 'Noto Sans', メイリオ">`:                `<p style="color:rgb(1,2,3) !important;font:14px/1.4 &#39;Noto Sans&#39;, メイリオ">`,
		`<title/><img src="CID:logo%40x" alt="Logo"><img src="cid:none">`:                                     `<img alt="Logo" src="/content/logo"><img>`,
		`<a href=" HTTPS://x.example/?a=1&b=2">x</a><a href="mailto:a@x.example">y</a><a href="#top">z</a>`:   `<a href="https://x.example/?a=1&amp;b=2"` + opens + `>x</a><a href="mailto:a@x.example"` + opens + `>y</a><a>z</a>`,
		`<i style="background:url(data:image/png;base64,AA==) no-repeat;top:0">`:                              `<i style="background: url(&#34;data:image/png;base64,AA==&#34;)  no-repeat;top:0">`,
		`<title>Unseen</title><o:p>Word</o:p><!--[if mso]>no<![endif]--><noscript><b>yes</b></noscript>`:      `Word<b>yes</b>`,
		`<table><tr><td><font size=2>a<td>b</div></table>`:                                                    `<table><tr><td><font size="2">a</font><td>b</table>`,
	} {
		d := clean(t, source, false)
		check.Equal(t, source, d.Body, want)
		check.Equal(t, source+" has remote pictures", d.Remote, false)
	}
	sheet := `<style><!-- /* a */ td > a:not(.x), [class="y"] { color: red; behavior: x } @media (max-width: 600px) { .sm\:full { width: 100% } } @keyframes k { to { top: 0 } } --></style>`
	check.Equal(t, "the style", clean(t, sheet, false).Style, `td > a:not(.x), [class="y"]{color:red}@media (max-width: 600px){.sm\:full{width:100%}}`)
	check.Equal(t, "a plain reply is designed", clean(t, `<div dir=ltr style="margin:0">Yes</div>`, false).Designed, false)
}

func TestOnlyPicturesAreFetchedAndOnlyIfAllowed(t *testing.T) {
	fetched := func(remote bool) []string {
		d := clean(t, hostile(t), remote)
		check.Equal(t, "it has remote pictures", d.Remote, true)
		judge(t, d, remote)
		return regexp.MustCompile(`(?i)(spy|ums)\.example/[\w-]*`).FindAllString(d.Style+d.Body, -1)
	}
	check.Equal(t, "before", strings.Join(fetched(false), " "), "")
	var want []string
	for _, way := range []string{"sheet", "img", "srcset", "table", "style"} {
		want = append(want, "spy.example/picture-"+way)
	}
	check.Same(t, "after", fetched(true), want)
}

var (
	ourPicture = regexp.MustCompile(`^(/content/logo|data:image/(png|jpeg|gif|webp);base64,[\w+/=]+)$`)
	ourURL     = regexp.MustCompile(`url\("([^"\\\n]*)"\)`)
	fetching   = regexp.MustCompile(`(?i)(url|src|image|image-set|var|attr|expression)\(|@[^m]|<|\\[\w\s]`)
)

// judge parses a document as a browser would, and requires that it is inert.
func judge(t *testing.T, d Document, remote bool) {
	picture := func(address string) {
		if !ourPicture.MatchString(address) && (!remote || !strings.HasPrefix(address, "http")) {
			t.Errorf("it fetches %q", address)
		}
	}
	style := func(css string) {
		for _, found := range ourURL.FindAllStringSubmatch(css, -1) {
			picture(found[1])
		}
		if found := fetching.FindString(ourURL.ReplaceAllString(css, " ")); found != "" {
			t.Errorf("%q is in %q", found, css)
		}
	}
	style(d.Style)
	tree, err := html.Parse(strings.NewReader(d.Body))
	if err != nil {
		return // Tables in tables imply more elements than this parser takes.
	}
	for n := range tree.Descendants() {
		if n.Type == html.ElementNode && (elements[n.Data] == forbidden && n.Data != "head" || n.Namespace != "") {
			t.Errorf("it has the element %s", n.Data)
		}
		for _, a := range n.Attr {
			switch {
			case a.Key == "style":
				style(a.Val)
			case a.Key == "src", a.Key == "background":
				picture(a.Val)
			case a.Key == "href":
				if !regexp.MustCompile(`^(https?://[^/\\]|mailto:)`).MatchString(a.Val) || !slices.Contains(n.Attr, html.Attribute{Key: "rel", Val: linkRelation}) {
					t.Errorf("it has the link %v", n.Attr)
				}
			case strings.HasPrefix(a.Key, "on"), a.Key == "srcset", a.Key == "ping", a.Key == "name":
				t.Errorf("it has the attribute %s", a.Key)
			}
		}
	}
}

func TestSizeAndNestingAreBounded(t *testing.T) {
	deep := clean(t, strings.Repeat("<div><b>", 1000)+"text", false)
	check.Equal(t, "blocks", strings.Count(deep.Body, "<div>"), maxDepth-maxInline)
	check.Equal(t, "inlines", strings.Count(deep.Body, "<b>"), maxInline)
	check.Equal(t, "the text is kept", strings.HasSuffix(deep.Body, "text") && !deep.Cut, true)
	many := clean(t, strings.Repeat("<br>", maxTags+1), false)
	check.Equal(t, "many tags are cut", many.Cut && len(many.Body) == maxTags*len("<br>"), true)
	check.Equal(t, "long text is cut", clean(t, strings.Repeat("a", MaxSize+1), false).Cut, true)
	check.Equal(t, "rules", strings.Count(clean(t, "<style>"+strings.Repeat("a{top:0}", maxRules+1), false).Style, "{"), maxRules)
}

func FuzzClean(f *testing.F) {
	for line := range strings.Lines(hostile(f)) {
		f.Add(line, true)
		f.Add("<style>"+line, false)
	}
	f.Fuzz(func(t *testing.T, source string, remote bool) { judge(t, clean(t, source, remote), remote) })
}

// BenchmarkClean shows, by the same speed at both sizes, that time is linear.
func BenchmarkClean(b *testing.B) {
	for name, shape := range map[string]struct{ start, each string }{
		"nesting": {"", "<div><b>x</i>"}, "attributes": {"<p ", "a%d=1 "}, "urls": {`<p style="background:`, "url("},
		"braces": {"<style>", "@media x{"}, "comments": {"<style>", "/*a*/"},
	} {
		for _, count := range []int{10_000, 100_000} {
			source := []byte(shape.start)
			for i := range count {
				source = append(source, strings.ReplaceAll(shape.each, "%d", fmt.Sprint(i))...)
			}
			b.Run(fmt.Sprint(name, count), func(b *testing.B) {
				for b.SetBytes(int64(len(source))); b.Loop(); {
					clean(b, string(source)+`">`, true)
				}
			})
		}
	}
}
