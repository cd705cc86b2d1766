package gcesim

import "strings"

// publicFamilies gives the project of each image family. Clients look an image up before they write a template.
var publicFamilies = map[string]string{
	"cos-stable":            "cos-cloud",
	"debian-12":             "debian-cloud",
	"debian-13":             "debian-cloud",
	"ubuntu-2404-lts-amd64": "ubuntu-os-cloud",
}

// imageSuffix makes the name of a family's only image.
const imageSuffix = "-v20260101"

type image struct {
	header
	Family     string `json:"family"`
	Status     string `json:"status"`
	DiskSizeGb int64  `json:"diskSizeGb,string"`
}

func getImage(c *call) ([]byte, *refusal) {
	family, found := strings.CutSuffix(c.name, imageSuffix)
	if !found || publicFamilies[family] != c.projectID {
		return nil, notFound(c.path())
	}
	return c.renderImage(family), nil
}

func getImageFromFamily(c *call) ([]byte, *refusal) {
	if publicFamilies[c.name] != c.projectID {
		return nil, notFound(c.collectionPath() + "/family/" + link(c.name))
	}
	return c.renderImage(c.name), nil
}

func (c *call) renderImage(family string) []byte {
	name := family + imageSuffix
	return encode(image{Family: family, Status: "READY", DiskSizeGb: 10, header: header{
		Kind:              "compute#image",
		ID:                fixedID(name),
		CreationTimestamp: "2026-01-01T00:00:00.000-08:00",
		Name:              name,
		SelfLink:          makeLink(c.projectID, global, images, name),
	}}, c.version)
}
