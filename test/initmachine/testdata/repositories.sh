#!/bin/sh
# Makes a local repository for each package manager in a guest, and has it use no other.
set -eu
mkdir -p /srv/rpms /srv/loose /srv/debs /srv/wheels /srv/gems/gems /srv/build /etc/rpm /etc/yum.repos.d
cd /srv/build

# As on Red Hat's kin. Debian's rpm keeps its database in the home folder.
echo '%_dbpath /var/lib/rpm' >/etc/rpm/macros
echo 12 >/etc/dnf/vars/releasever

# make_rpm FOLDER NAME VERSION [FILE...]
make_rpm() {
	folder=$1 name=$2 version=$3
	shift 3
	{
		printf 'Name: %s\nVersion: %s\nRelease: 1\nSummary: test\nLicense: none\nBuildArch: noarch\nAutoReqProv: no\n' "$name" "$version"
		printf 'Provides: virtual-%s\n%%description\ntest\n%%install\n' "$name"
		for file; do printf 'echo packaged | install -D /dev/stdin %%{buildroot}%s\n' "$file"; done
		printf '%s\n' %files "$@"
	} >package.spec
	rpmbuild --quiet -bb --define "_rpmdir $folder" --define '_rpmfilename %%{NAME}-%%{VERSION}.rpm' --define '__os_install_post %{nil}' package.spec
}
for version in 1.2 1.9 1.10; do make_rpm /srv/rpms web "$version"; done
for name in tool extra; do make_rpm /srv/rpms "$name" 1; done
make_rpm /srv/rpms aws-cfn-bootstrap 2.0 /opt/aws/bin/cfn-init /usr/bin/cfn-init /usr/lib/systemd/system/cfn-hup.service
for name in one two; do make_rpm /srv/loose "$name" 1; done
make_rpm /srv/loose one 2
createrepo_c --quiet /srv/rpms
printf '[local]\nname=local\nbaseurl=file:///srv/rpms\ngpgcheck=0\n' >/etc/yum.repos.d/local.repo
zypper --quiet addrepo --no-gpgcheck file:///srv/rpms local

for package in web_1 web_2 tool_1 extra_1; do
	mkdir -p "$package/DEBIAN"
	printf 'Package: test-%s\nVersion: %s\nArchitecture: all\nMaintainer: test\nDescription: test\n' "${package%_*}" "${package#*_}" >"$package/DEBIAN/control"
	deb=/srv/debs/$package.deb
	dpkg-deb --build "$package" "$deb"
	cat "$package/DEBIAN/control" >>/srv/debs/Packages
	printf 'Filename: %s.deb\nSize: %s\nSHA256: %s\n\n' "$package" "$(stat -c %s "$deb")" "$(sha256sum <"$deb" | cut -d' ' -f1)" >>/srv/debs/Packages
done
rm -f /etc/apt/sources.list.d/*
echo 'deb [trusted=yes] file:/srv/debs ./' >/etc/apt/sources.list

for package in web-1 web-2 tool-1; do
	mkdir "$package.dist-info"
	printf 'Metadata-Version: 2.1\nName: %s\nVersion: %s\n' "${package%-*}" "${package#*-}" >"$package.dist-info/METADATA"
	printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >"$package.dist-info/WHEEL"
	printf '%s,,\n' "$package.dist-info/METADATA" "$package.dist-info/WHEEL" "$package.dist-info/RECORD" >"$package.dist-info/RECORD"
	python3 -m zipfile --create "/srv/wheels/$package-py3-none-any.whl" "$package.dist-info"

	echo "Gem::Specification.new('${package%-*}', '${package#*-}') { |s| s.summary = 'test'; s.authors = ['test'] }" >package.gemspec
	gem build --silent package.gemspec --output "/srv/gems/gems/$package.gem"
done
printf '[global]\nno-index = true\nfind-links = /srv/wheels\nbreak-system-packages = true\n' >/etc/pip.conf
gem generate_index --silent --directory /srv/gems
printf ':sources: [file:///srv/gems]\n' >/etc/gemrc
