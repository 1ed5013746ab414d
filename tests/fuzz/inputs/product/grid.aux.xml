<PAMDataset><SRS>PROJCS["a",AUTHORITY["EPSG","32633"]]</SRS><GeoTransform>1, 2, 0, 3, 0, -2</GeoTransform><Metadata><MDI key="LINE_OFF">1</MDI></Metadata></PAMDataset>
