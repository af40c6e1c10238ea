//go:build linux

package claims

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumi-minikube/pulumi-minikube/provider/internal/platform/nodetest"
)

const (
	siteFolder  = "/var/www/my site"
	siteStaging = "/var/www/.staging"
	hostTheme   = nodetest.HostFolder + "/theme"
)

// site is a claim with a folder and a file of the host mounted in it.
type site struct {
	*nodetest.Node
	t *testing.T
}

var hostFiles = []string{"app.conf=settings", "theme/.git/HEAD=main", "theme/style.css=blue"}

func newSite(t *testing.T) site {
	s := site{nodetest.New(t), t}
	s.Write(hostTheme+"/.git/HEAD", "main")
	s.Write(hostTheme+"/style.css", "blue")
	s.Write(nodetest.HostFolder+"/app.conf", "settings")
	s.Write(siteFolder+"/rows", "saved")
	s.Mount(hostTheme, siteFolder+"/look/thème")
	s.Mount(nodetest.HostFolder+"/app.conf", siteFolder+"/app.conf")
	s.pause()
	t.Cleanup(func() { require.Equal(t, hostFiles, s.Files(nodetest.HostFolder), "the host's files") })
	return s
}

// pause puts the node in the state that the functions guard and freeze leave it in.
func (s site) pause() {
	s.Sh("touch /run/pulumi-minikube-claims.guarded")
	s.Must(script, "freeze")
}

func (s site) stage(archive string) {
	_, err := s.Run(script, strings.NewReader(archive), "stage", script, "shop/site", siteStaging)
	require.NoError(s.t, err)
}

func (s site) requireRows(content string) {
	s.t.Helper()
	want := []string{"app.conf=settings", "look/thème/.git/HEAD=main", "look/thème/style.css=blue", "rows=" + content}
	require.Equal(s.t, want, s.Files(siteFolder))
}

func (s site) requireTidy() {
	s.t.Helper()
	require.Equal(s.t, "my site", s.Sh("ls -A /var/www"))
	require.NotContains(s.t, s.Sh("findmnt --raw"), ".staging")
}

func TestASaveLeavesTheHostsFilesOut(t *testing.T) {
	archive := newSite(t).Must(script, "pack", siteFolder, "shop/site")
	require.Contains(t, archive, "saved")
	require.NotRegexp(t, "style.css|HEAD|settings", archive)
}

func TestAResetKeepsTheMountsInAClaim(t *testing.T) {
	s := newSite(t)
	archive := s.Must(script, "pack", siteFolder, "shop/site")
	for range 2 {
		s.Write(siteFolder+"/rows", "later")
		s.Write(siteFolder+"/look/extra", "later")
		s.stage(archive)
		s.Must(script, "swap", siteStaging, siteFolder)
		s.Must(script, "tidy", siteStaging)
		s.requireRows("saved")
		s.requireTidy()
		s.pause()
	}
}

func TestAResetThatEndsBeforeItsSwapKeepsTheClaim(t *testing.T) {
	s := newSite(t)
	s.stage(s.Must(script, "pack", siteFolder, "shop/site"))
	s.Write(siteFolder+"/rows", "later")
	s.Must(script, "copy_mounts", siteFolder, siteStaging+"/data")
	s.Must(script, "tidy", siteStaging)
	s.requireRows("later")
	s.requireTidy()
}

func TestSavedDataCannotLeadAMountOrAWriteElsewhere(t *testing.T) {
	s := newSite(t)
	archive := s.Must(`mkdir -p /tmp/other/shop/site/app.conf/folder; cd /tmp/other
		ln -s "$1" shop/site/look; printf saved >shop/site/rows; tar --create shop/site`, hostTheme)
	s.stage(archive)
	s.Must(script, "swap", siteStaging, siteFolder)
	s.Must(script, "tidy", siteStaging)
	s.requireRows("saved")
	require.Equal(t, ".git\nstyle.css", s.Sh(`LC_ALL=C ls -A "$1"`, hostTheme))
}

func TestAnOldStagingFolderGoesWithoutWhatIsMountedInIt(t *testing.T) {
	for name, clear := range map[string]func(site){
		"tidy": func(s site) { s.Must(script, "tidy", siteStaging) },
		"stage": func(s site) {
			s.stage(s.Must(script, "pack", siteFolder, "shop/site"))
			s.Must(script, "tidy", siteStaging)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.Write(siteStaging+"/data/rows", "old")
			s.Mount(hostTheme, siteStaging+"/data/theme")
			clear(s)
			s.requireTidy()
		})
	}
}

func TestARemovalAtTheRootEntersNoMount(t *testing.T) {
	s := newSite(t)
	s.Mount(hostTheme, "/staging/theme")
	s.Must(script, "without_mounts", "/", "sh", "-c", "rm -rf staging || true")
	s.Must(script, "remove", "/staging")
	s.Sh("test ! -e /staging")
}

func TestLocateTellsAClaimOnTheHostUnderAnyName(t *testing.T) {
	s := newSite(t)
	s.Mount(hostTheme, "/src")
	s.Mount("/src", "/tmp/alias")
	s.Sh("ln -s /src/.git /var/link")
	listing := s.Must(script, "locate", "/src", "--", "/src", "/tmp/alias/.git", "/var/link", siteFolder, "/missing")

	var found []string
	for line := range strings.Lines(listing) {
		// The first field is the folder's identity, which differs from run to run.
		found = append(found, strings.TrimSpace(line[strings.Index(line, "\t")+1:]))
	}
	require.Equal(t, []string{
		"true\t/src\t/src\t.",
		"false\t/tmp/alias/.git\t/src\t./.git",
		"false\t/src/.git\t/src\t./.git",
		"false\t" + siteFolder,
		"none",
	}, found)
}
