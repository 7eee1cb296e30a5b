<accounts>
  <account no="5001" revised="2024-02-03">
    <holder><surname>ASHGROVE</surname><given>MARGARET</given><born>03/14/1971</born><phone>603-555-0165</phone></holder>
    <address><street>153 STATION RD</street><city>MILLBROOK</city><zip>04567</zip></address>
    <invoice no="7001" date="03/21/2026" amount="119.00">Rain jacket</invoice>
  </account>
  <account no="5002" revised="2023-11-03">
    <holder><surname>OKONKWO</surname><given>SAMUEL</given><born>06/02/1964</born><phone>207-555-0177</phone></holder>
    <address><street>65 GARDEN RD</street><city>EASTBY</city><zip>04101</zip></address>
    <invoice no="7002" date="01/05/2025" amount="64.00">Backpack</invoice>
  </account>
  <account no="5003" revised="2024-05-22">
    <holder><surname>CALLOWAY</surname><given>HANA</given><born>09/08/1955</born><phone>802-555-0159</phone></holder>
    <address><street>157 TANNER LN</street><city>WESTBY</city><zip>04355</zip></address>
    <invoice no="7003" date="06/04/2026" amount="98.50">Trail shoes</invoice>
  </account>
  <account no="5004" revised="2024-04-03">
    <holder><surname>BANERJEE</surname><given>PRIYA</given><born>07/24/1956</born><phone>207-555-0119</phone></holder>
    <address><street>78 DOCK RD</street><city>FAIRHAVEN</city><zip>04678</zip></address>
    <invoice no="7004" date="05/14/2026" amount="76.00">Wool blanket</invoice>
    <invoice no="7005" date="11/15/2026" amount="119.00">Rain jacket</invoice>
  </account>
  <account no="5005" revised="2025-07-28">
    <holder><surname>BANERJEE</surname><given>JOSEPH</given><born>04/04/1996</born><phone>207-555-0144</phone></holder>
    <address><street>108 GARDEN LN</street><city>WESTBY</city><zip>04355</zip></address>
    <invoice no="7006" date="12/13/2025" amount="34.50">Kettle</invoice>
  </account>
  <account no="5006" revised="2023-07-01">
    <holder><surname>RASMUSSEN</surname><given>YUSUF</given><born>06/03/1986</born><phone>802-555-0114</phone></holder>
    <address><street>132 STATION RD</street><city>MILLBROOK</city><zip>04567</zip></address>
    <invoice no="7007" date="10/03/2025" amount="48.00">Desk lamp</invoice>
    <invoice no="7008" date="10/12/2026" amount="34.50">Kettle</invoice>
  </account>
  <account no="5007" revised="2023-10-14">
    <holder><surname>VILLANUEVA</surname><given>ANDREW</given><born>08/04/1992</born><phone>802-555-0117</phone></holder>
    <address><street>28 QUARRY RD</street><city>SOUTHAM</city><zip>04412</zip></address>
    <invoice no="7009" date="08/24/2025" amount="12.75">Notebook set</invoice>
    <invoice no="7010" date="07/23/2025" amount="42.00">Cast-iron pan</invoice>
  </account>
  <account no="5008" revised="2025-03-08">
    <holder><surname>KIRKBRDIE</surname><given>JENNIFER</given><born>11/04/1985</born><phone>207-555-0131</phone></holder>
    <address><street>6 LANTERN ST</street><city>SOUTHAM</city><zip>04412</zip></address>
    <invoice no="7011" date="11/05/2026" amount="119.00">Rain jacket</invoice>
  </account>
  <account no="5009" revised="2023-07-08">
    <holder><surname>OROURKE</surname><given>MICHAEL</given><born>07/01/1990</born><phone>603-555-0113</phone></holder>
    <address><street>5 WILLOW ST</street><city>FAIRHAVEN</city><zip>04678</zip></address>
    <invoice no="7012" date="07/03/2026" amount="55.25">Coffee grinder</invoice>
  </account>
  <account no="5010" revised="2024-08-11">
    <holder><surname>FAIRBROTHER</surname><given>ZOE</given><born>07/06/1992</born><phone>207-555-0123</phone></holder>
    <address><street>68 HARBOR AVE</street><city>EASTBY</city><zip>04101</zip></address>
    <invoice no="7013" date="05/06/2026" amount="48.00">Desk lamp</invoice>
  </account>
  <account no="5011" revised="2024-03-21">
    <holder><surname>NAKAMURA</surname><given>WILLIAM</given><born>12/13/1956</born><phone>207-555-0168</phone></holder>
    <address><street>66 LANTERN RD</street><city>WESTBY</city><zip>04355</zip></address>
    <invoice no="7014" date="12/10/2026" amount="48.00">Desk lamp</invoice>
  </account>
  <account no="5012" revised="2024-03-07">
    <holder><surname>THACKERAY</surname><given>LUCIA</given><born>05/04/1996</born><phone>603-555-0148</phone></holder>
    <address><street>120 RIDGE AVE</street><city>SOUTHAM</city><zip>04412</zip></address>
    <invoice no="7015" date="08/03/2025" amount="76.00">Wool blanket</invoice>
  </account>
  <account no="5013" revised="2024-09-10">
    <holder><surname>FENWIKC</surname><given>THOMAS</given><born>02/07/1958</born><phone>802-555-0185</phone></holder>
    <address><street>135 KILN RD</street><city>FAIRHAVEN</city><zip>04678</zip></address>
    <invoice no="7016" date="02/20/2026" amount="98.50">Trail shoes</invoice>
  </account>
  <account no="5014" revised="2024-10-01">
    <holder><surname>OROURKE</surname><given>RAFAEL</given><born>02/18/1987</born><phone>603-555-0190</phone></holder>
    <address><street>70 MILL RD</street><city>SOUTHAM</city><zip>04412</zip></address>
    <invoice no="7017" date="03/19/2026" amount="98.50">Trail shoes</invoice>
  </account>
  <account no="5015" revised="2025-03-05">
    <holder><surname>UNDERHILL</surname><given>WILLIAM</given><born>06/25/1961</born><phone>802-555-0180</phone></holder>
    <address><street>163 QUARRY AVE</street><city>MILLBROOK</city><zip>04567</zip></address>
    <invoice no="7018" date="07/16/2025" amount="64.00">Backpack</invoice>
  </account>
  <account no="5016" revised="2024-08-21">
    <holder><surname>DELACROIX</surname><given>ELIZABETH</given><born>07/30/1977</born><phone>802-555-0154</phone></holder>
    <address><street>50 STATION ST</street><city>EASTBY</city><zip>04101</zip></address>
    <invoice no="7019" date="01/07/2025" amount="12.75">Notebook set</invoice>
  </account>
  <account no="5017" revised="2024-02-29">
    <holder><surname>MARCHETTI</surname><given>ANDREW</given><born>01/30/1997</born><phone>802-555-0138</phone></holder>
    <address><street>80 PIER LN</street><city>EASTBY</city><zip>04101</zip></address>
    <invoice no="7020" date="07/29/2026" amount="48.00">Desk lamp</invoice>
  </account>
  <account no="5018" revised="2025-10-13">
    <holder><surname>BRIGHTWELL</surname><given>NOOR</given><born>11/11/1955</born><phone>603-555-0116</phone></holder>
    <address><street>28 STATION ST</street><city>NORBY</city><zip>04230</zip></address>
    <invoice no="7021" date="05/16/2025" amount="98.50">Trail shoes</invoice>
  </account>
  <account no="5019" revised="2023-11-26">
    <holder><surname>BRIGHTWELL</surname><given>PATRICIA</given><born>03/19/1977</born><phone>802-555-0166</phone></holder>
    <address><street>61 MILL RD</street><city>MILLBROOK</city><zip>04567</zip></address>
    <invoice no="7022" date="11/30/2025" amount="55.25">Coffee grinder</invoice>
  </account>
  <account no="5020" revised="2024-06-04">
    <holder><surname>PEMBERTON</surname><given>PATRICIA</given><born>12/04/1961</born><phone>802-555-0179</phone></holder>
    <address><street>159 HARBOR LN</street><city>SOUTHAM</city><zip>04412</zip></address>
    <invoice no="7023" date="01/17/2026" amount="89.90">Headphones</invoice>
  </account>
  <account no="5021" revised="2024-06-16">
    <holder><surname>DUNMORE</surname><given>KWAME</given><born>05/07/1976</born><phone>603-555-0178</phone></holder>
    <address><street>13 GARDEN RD</street><city>EASTBY</city><zip>04101</zip></address>
    <invoice no="7024" date="04/05/2026" amount="119.00">Rain jacket</invoice>
  </account>
  <account no="5022" revised="2024-09-21">
    <holder><surname>DELACROIX</surname><given>THOMAS</given><born>02/05/1959</born><phone>207-555-0120</phone></holder>
    <address><street>141 ELM LN</street><city>FAIRHAVEN</city><zip>04678</zip></address>
    <invoice no="7025" date="10/18/2025" amount="76.00">Wool blanket</invoice>
  </account>
  <account no="5023" revised="2025-01-16">
    <holder><surname>EASTLAKE</surname><given>RAFAEL</given><born>01/09/1978</born><phone>603-555-0147</phone></holder>
    <address><street>107 ALDER AVE</street><city>SOUTHAM</city><zip>04412</zip></address>
    <invoice no="7026" date="08/15/2026" amount="76.00">Wool blanket</invoice>
  </account>
  <account no="5024" revised="2024-12-13">
    <holder><surname>LINDQVIST</surname><given>IMANI</given><born>08/30/1961</born><phone>802-555-0150</phone></holder>
    <address><street>142 ELM ST</street><city>EASTBY</city><zip>04101</zip></address>
    <invoice no="7027" date="06/01/2026" amount="42.00">Cast-iron pan</invoice>
    <invoice no="7028" date="05/30/2025" amount="119.00">Rain jacket</invoice>
  </account>
  <account no="5025" revised="2023-03-27">
    <holder><surname>EASTLAKE</surname><given>INGRID</given><born>10/19/1984</born><phone>603-555-0126</phone></holder>
    <address><street>159 FERN ST</street><city>FAIRHAVEN</city><zip>04678</zip></address>
    <invoice no="7029" date="07/07/2025" amount="98.50">Trail shoes</invoice>
    <invoice no="7030" date="08/12/2025" amount="64.00">Backpack</invoice>
  </account>
  <account no="5026" revised="2025-10-28">
    <holder><surname>IVERSON</surname><given>INGRID</given><born>12/22/1984</born><phone>207-555-0187</phone></holder>
    <address><street>161 LANTERN LN</street><city>MILLBROOK</city><zip>04567</zip></address>
    <invoice no="7031" date="04/03/2026" amount="42.00">Cast-iron pan</invoice>
  </account>
  <account no="5027" revised="2023-06-13">
    <holder><surname>BANERJEE</surname><given>CHLOE</given><born>10/11/1982</born><phone>802-555-0178</phone></holder>
    <address><street>130 TANNER ST</street><city>SOUTHAM</city><zip>04412</zip></address>
    <invoice no="7032" date="06/08/2026" amount="42.00">Cast-iron pan</invoice>
  </account>
  <account no="5028" revised="2023-06-16">
    <holder><surname>SANDOVAL</surname><given>JOSEPH</given><born>05/31/1979</born><phone>207-555-0118</phone></holder>
    <address><street>68 DOCK LN</street><city>NORBY</city><zip>04230</zip></address>
    <invoice no="7033" date="12/05/2025" amount="42.00">Cast-iron pan</invoice>
  </account>
  <account no="5029" revised="2023-11-02">
    <holder><surname>PEMBERTON</surname><given>FREYA</given><born>11/09/1965</born><phone>802-555-0160</phone></holder>
    <address><street>133 KILN ST</street><city>WESTBY</city><zip>04355</zip></address>
    <invoice no="7034" date="01/02/2025" amount="42.00">Cast-iron pan</invoice>
    <invoice no="7035" date="08/15/2025" amount="34.50">Kettle</invoice>
  </account>
  <account no="5030" revised="2023-08-03">
    <holder><surname>SANDOVAL</surname><given>REBECCA</given><born>01/23/1986</born><phone>207-555-0142</phone></holder>
    <address><street>15 WILLOW AVE</street><city>EASTBY</city><zip>04101</zip></address>
    <invoice no="7036" date="03/01/2025" amount="119.00">Rain jacket</invoice>
  </account>
  <account no="5031" revised="2023-04-10">
    <holder><surname>CASTELLANO</surname><given>ROBERT</given><born>09/12/1967</born><phone>603-555-0193</phone></holder>
    <address><street>52 TANNER RD</street><city>SOUTHAM</city><zip>04412</zip></address>
    <invoice no="7037" date="03/07/2025" amount="89.90">Headphones</invoice>
    <invoice no="7038" date="10/03/2026" amount="89.90">Headphones</invoice>
  </account>
  <account no="5032" revised="2023-04-18">
    <holder><surname>ABERNATHY</surname><given>OSKAR</given><born>07/28/1950</born><phone>802-555-0137</phone></holder>
    <address><street>120 CEDAR LN</street><city>SOUTHAM</city><zip>04412</zip></address>
    <invoice no="7039" date="12/30/2026" amount="89.90">Headphones</invoice>
  </account>
  <account no="5033" revised="2024-03-10">
    <holder><surname>QUNITERO</surname><given>MATEO</given><born>03/11/1968</born><phone>603-555-0125</phone></holder>
    <address><street>84 GARDEN RD</street><city>FAIRHAVEN</city><zip>04678</zip></address>
    <invoice no="7040" date="08/28/2025" amount="76.00">Wool blanket</invoice>
    <invoice no="7041" date="11/12/2025" amount="64.00">Backpack</invoice>
  </account>
  <account no="5034" revised="2025-02-25">
    <holder><surname>KIRKBRIDE</surname><given>CHLOE</given><born>07/30/1952</born><phone>207-555-0110</phone></holder>
    <address><street>36 BIRCH ST</street><city>EASTBY</city><zip>04101</zip></address>
    <invoice no="7042" date="07/01/2026" amount="12.75">Notebook set</invoice>
    <invoice no="7043" date="12/30/2026" amount="48.00">Desk lamp</invoice>
  </account>
  <account no="5035" revised="2024-06-18">
    <holder><surname>QUINTERO</surname><given>MICHAEL</given><born>06/16/1968</born><phone>603-555-0171</phone></holder>
    <address><street>9 BIRCH RD</street><city>EASTBY</city><zip>04101</zip></address>
    <invoice no="7044" date="03/10/2026" amount="42.00">Cast-iron pan</invoice>
  </account>
  <account no="5036" revised="2024-03-19">
    <holder><surname>YARDLEY</surname><given>ELIZABETH</given><born>01/11/1973</born><phone>802-555-0188</phone></holder>
    <address><street>95 MILL AVE</street><city>EASTBY</city><zip>04101</zip></address>
    <invoice no="7045" date="04/26/2026" amount="42.00">Cast-iron pan</invoice>
    <invoice no="7046" date="07/05/2026" amount="34.50">Kettle</invoice>
  </account>
  <account no="5037" revised="2023-02-21">
    <holder><surname>IVERSON</surname><given>JOSEPH</given><born>04/04/1957</born><phone>603-555-0146</phone></holder>
    <address><street>144 DOCK LN</street><city>FAIRHAVEN</city><zip>04678</zip></address>
    <invoice no="7047" date="03/09/2026" amount="48.00">Desk lamp</invoice>
  </account>
  <account no="5038" revised="2024-04-18">
    <holder><surname>YARDLEY</surname><given>WILLIAM</given><born>03/06/2002</born><phone>802-555-0109</phone></holder>
    <address><street>40 RIDGE AVE</street><city>MILLBROOK</city><zip>04567</zip></address>
    <invoice no="7048" date="08/17/2026" amount="89.90">Headphones</invoice>
  </account>
  <account no="5039" revised="2024-10-30">
    <holder><surname>WETHERBY</surname><given>DANIEL</given><born>06/14/1991</born><phone>207-555-0180</phone></holder>
    <address><street>50 KILN RD</street><city>MILLBROOK</city><zip>04567</zip></address>
    <invoice no="7049" date="06/08/2025" amount="64.00">Backpack</invoice>
    <invoice no="7050" date="09/11/2025" amount="119.00">Rain jacket</invoice>
  </account>
  <account no="5040" revised="2024-05-11">
    <holder><surname>FENWICK</surname><given>ANDERS</given><born>10/14/1987</born><phone>603-555-0152</phone></holder>
    <address><street>168 HARBOR RD</street><city>FAIRHAVEN</city><zip>04678</zip></address>
    <invoice no="7051" date="03/06/2026" amount="48.00">Desk lamp</invoice>
  </account>
  <account no="5041" revised="2023-03-20">
    <holder><surname>LINDQVIST</surname><given>LEILA</given><born>06/07/1972</born><phone>603-555-0127</phone></holder>
    <address><street>117 ALDER LN</street><city>SOUTHAM</city><zip>04412</zip></address>
    <invoice no="7052" date="02/03/2026" amount="34.50">Kettle</invoice>
    <invoice no="7053" date="04/19/2025" amount="98.50">Trail shoes</invoice>
  </account>
  <account no="5042" revised="2025-01-27">
    <holder><surname>ABERNATHY</surname><given>MATEO</given><born>07/19/1969</born><phone>802-555-0171</phone></holder>
    <address><street>52 TANNER RD</street><city>FAIRHAVEN</city><zip>04678</zip></address>
    <invoice no="7054" date="05/03/2026" amount="12.75">Notebook set</invoice>
    <invoice no="7055" date="01/17/2025" amount="55.25">Coffee grinder</invoice>
  </account>
  <account no="5043" revised="2023-10-27">
    <holder><surname>YARDLEY</surname><given>RAFAEL</given><born>01/19/2002</born><phone>802-555-0152</phone></holder>
    <address><street>58 LANTERN AVE</street><city>EASTBY</city><zip>04101</zip></address>
    <invoice no="7056" date="08/20/2025" amount="55.25">Coffee grinder</invoice>
  </account>
  <account no="5044" revised="2024-09-10">
    <holder><surname>DELACROIX</surname><given>CHLOE</given><born>12/30/1991</born><phone>207-555-0117</phone></holder>
    <address><street>167 ELM AVE</street><city>MILLBROOK</city><zip>04567</zip></address>
    <invoice no="7057" date="10/15/2025" amount="34.50">Kettle</invoice>
    <invoice no="7058" date="09/08/2025" amount="42.00">Cast-iron pan</invoice>
  </account>
  <account no="5045" revised="2024-12-07">
    <holder><surname>OSIE</surname><given>INGRID</given><born>07/03/1993</born><phone>802-555-0173</phone></holder>
    <address><street>164 CEDAR LN</street><city>MILLBROOK</city><zip>04567</zip></address>
    <invoice no="7059" date="06/28/2026" amount="119.00">Rain jacket</invoice>
  </account>
  <account no="5046" revised="2024-03-03">
    <holder><surname>BRIGHTWELL</surname><given>ROBERT</given><born>10/26/1968</born><phone>207-555-0169</phone></holder>
    <address><street>76 KILN ST</street><city>FAIRHAVEN</city><zip>04678</zip></address>
    <invoice no="7060" date="06/06/2025" amount="42.00">Cast-iron pan</invoice>
  </account>
  <account no="5047" revised="2025-10-16">
    <holder><surname>OSEI</surname><given>DANIEL</given><born>03/28/1994</born><phone>802-555-0146</phone></holder>
    <address><street>120 ELM ST</street><city>SOUTHAM</city><zip>04412</zip></address>
    <invoice no="7061" date="06/14/2025" amount="34.50">Kettle</invoice>
    <invoice no="7062" date="04/25/2026" amount="42.00">Cast-iron pan</invoice>
  </account>
  <account no="5048" revised="2025-09-19">
    <holder><surname>BANERJEE</surname><given>KWAME</given><born>07/29/1987</born><phone>603-555-0170</phone></holder>
    <address><street>164 ORCHARD ST</street><city>NORBY</city><zip>04230</zip></address>
    <invoice no="7063" date="04/07/2025" amount="42.00">Cast-iron pan</invoice>
    <invoice no="7064" date="05/11/2026" amount="55.25">Coffee grinder</invoice>
  </account>
  <account no="5049" revised="2025-04-11">
    <holder><surname>SANDOVAL</surname><given>ARJUN</given><born>06/08/1995</born><phone>802-555-0192</phone></holder>
    <address><street>168 STATION AVE</street><city>NORBY</city><zip>04230</zip></address>
    <invoice no="7065" date="02/13/2026" amount="34.50">Kettle</invoice>
  </account>
  <account no="5050" revised="2023-01-28">
    <holder><surname>OROURKE</surname><given>EMEKA</given><born>03/12/1963</born><phone>207-555-0179</phone></holder>
    <address><street>11 RIDGE ST</street><city>NORBY</city><zip>04230</zip></address>
    <invoice no="7066" date="11/03/2026" amount="48.00">Desk lamp</invoice>
  </account>
  <account no="5051" revised="2023-02-06">
    <holder><surname>OKONKWO</surname><given>OSKAR</given><born>08/14/1963</born><phone>603-555-0174</phone></holder>
    <address><street>2 ALDER ST</street><city>SOUTHAM</city><zip>04412</zip></address>
    <invoice no="7067" date="04/29/2026" amount="119.00">Rain jacket</invoice>
  </account>
  <account no="5052" revised="2025-10-17">
    <holder><surname>DRUMMOND</surname><given>SOFIA</given><born>09/26/1971</born><phone>802-555-0135</phone></holder>
    <address><street>48 BIRCH LN</street><city>FAIRHAVEN</city><zip>04678</zip></address>
    <invoice no="7068" date="03/28/2025" amount="119.00">Rain jacket</invoice>
    <invoice no="7069" date="10/06/2026" amount="89.90">Headphones</invoice>
  </account>
  <account no="5053" revised="2025-08-20">
    <holder><surname>RASMUSSEN</surname><given>IMANI</given><born>09/22/1954</born><phone>207-555-0172</phone></holder>
    <address><street>16 ALDER ST</street><city>EASTBY</city><zip>04101</zip></address>
    <invoice no="7070" date="03/26/2026" amount="64.00">Backpack</invoice>
  </account>
  <account no="5054" revised="2024-06-22">
    <holder><surname>GREAVES</surname><given>REBECCA</given><born>09/08/1977</born><phone>207-555-0198</phone></holder>
    <address><street>97 PIER LN</street><city>NORBY</city><zip>04230</zip></address>
    <invoice no="7071" date="11/26/2025" amount="34.50">Kettle</invoice>
  </account>
  <account no="5055" revised="2025-11-29">
    <holder><surname>QUINTERO</surname><given>REBECCA</given><born>01/01/1954</born><phone>603-555-0118</phone></holder>
    <address><street>28 ORCHARD LN</street><city>WESTBY</city><zip>04355</zip></address>
    <invoice no="7072" date="10/15/2025" amount="42.00">Cast-iron pan</invoice>
  </account>
  <account no="5056" revised="2024-01-10">
    <holder><surname>FAIRBROTHER</surname><given>LUCIA</given><born>08/26/1985</born><phone>603-555-0156</phone></holder>
    <address><street>24 KILN ST</street><city>FAIRHAVEN</city><zip>04678</zip></address>
    <invoice no="7073" date="02/07/2026" amount="55.25">Coffee grinder</invoice>
  </account>
  <account no="5057" revised="2025-02-16">
    <holder><surname>UNDERHILL</surname><given>ANDREW</given><born>11/30/2002</born><phone>603-555-0198</phone></holder>
    <address><street>27 STATION LN</street><city>FAIRHAVEN</city><zip>04678</zip></address>
    <invoice no="7074" date="05/08/2026" amount="42.00">Cast-iron pan</invoice>
  </account>
  <account no="5058" revised="2025-02-03">
    <holder><surname>HADDAD</surname><given>JOSEPH</given><born>05/24/1971</born><phone>207-555-0155</phone></holder>
    <address><street>4 RIDGE RD</street><city>FAIRHAVEN</city><zip>04678</zip></address>
    <invoice no="7075" date="03/21/2025" amount="12.75">Notebook set</invoice>
  </account>
  <account no="5059" revised="2023-12-10">
    <holder><surname>PEMBERTON</surname><given>TOMASZ</given><born>02/02/1955</born><phone>207-555-0133</phone></holder>
    <address><street>116 WILLOW RD</street><city>FAIRHAVEN</city><zip>04678</zip></address>
    <invoice no="7076" date="12/09/2025" amount="89.90">Headphones</invoice>
  </account>
  <account no="5060" revised="2024-01-29">
    <holder><surname>DELACROIX</surname><given>WILLIAM</given><born>08/01/1969</born><phone>802-555-0115</phone></holder>
    <address><street>47 ELM AVE</street><city>MILLBROOK</city><zip>04567</zip></address>
    <invoice no="7077" date="06/29/2025" amount="89.90">Headphones</invoice>
    <invoice no="7078" date="05/21/2025" amount="12.75">Notebook set</invoice>
  </account>
  <account no="5061" revised="2024-06-29">
    <holder><surname>NAKAMURA</surname><given>NOOR</given><born>11/25/1950</born><phone>802-555-0143</phone></holder>
    <address><street>134 QUARRY ST</street><city>FAIRHAVEN</city><zip>04678</zip></address>
    <invoice no="7079" date="05/17/2025" amount="98.50">Trail shoes</invoice>
  </account>
  <account no="5062" revised="2025-05-11">
    <holder><surname>SANDOVAL</surname><given>WILLIAM</given><born>01/15/1961</born><phone>207-555-0171</phone></holder>
    <address><street>150 TANNER LN</street><city>SOUTHAM</city><zip>04412</zip></address>
    <invoice no="7080" date="12/12/2026" amount="76.00">Wool blanket</invoice>
  </account>
  <account no="5063" revised="2023-02-12">
    <holder><surname>WHITLOCK</surname><given>INGRID</given><born>02/26/1963</born><phone>603-555-0110</phone></holder>
    <address><street>109 ALDER AVE</street><city>NORBY</city><zip>04230</zip></address>
    <invoice no="7081" date="03/20/2026" amount="42.00">Cast-iron pan</invoice>
    <invoice no="7082" date="06/01/2026" amount="12.75">Notebook set</invoice>
  </account>
  <account no="5064" revised="2023-08-20">
    <holder><surname>JESSOP</surname><given>AMARA</given><born>09/30/1987</born><phone>603-555-0166</phone></holder>
    <address><street>163 BIRCH LN</street><city>SOUTHAM</city><zip>04412</zip></address>
    <invoice no="7083" date="10/22/2025" amount="34.50">Kettle</invoice>
  </account>
  <account no="5065" revised="2024-08-11">
    <holder><surname>YARDLEY</surname><given>NOOR</given><born>12/24/1964</born><phone>603-555-0194</phone></holder>
    <address><street>153 TANNER ST</street><city>EASTBY</city><zip>04101</zip></address>
    <invoice no="7084" date="07/14/2026" amount="48.00">Desk lamp</invoice>
  </account>
  <account no="5066" revised="2023-05-17">
    <holder><surname>ABERNATHY</surname><given>ARJUN</given><born>05/17/1984</born><phone>207-555-0191</phone></holder>
    <address><street>91 FERN LN</street><city>EASTBY</city><zip>04101</zip></address>
    <invoice no="7085" date="07/19/2026" amount="119.00">Rain jacket</invoice>
  </account>
  <account no="5067" revised="2024-09-28">
    <holder><surname>NAKAMURA</surname><given>REBECCA</given><born>10/16/1987</born><phone>802-555-0167</phone></holder>
    <address><street>113 MILL LN</street><city>SOUTHAM</city><zip>04412</zip></address>
    <invoice no="7086" date="03/18/2025" amount="42.00">Cast-iron pan</invoice>
  </account>
  <account no="5068" revised="2023-03-28">
    <holder><surname>MARCHETTI</surname><given>ARJUN</given><born>12/01/1959</born><phone>802-555-0110</phone></holder>
    <address><street>88 TANNER AVE</street><city>FAIRHAVEN</city><zip>04678</zip></address>
    <invoice no="7087" date="12/28/2025" amount="48.00">Desk lamp</invoice>
    <invoice no="7088" date="10/09/2026" amount="64.00">Backpack</invoice>
  </account>
  <account no="5069" revised="2023-03-01">
    <holder><surname>CALLOWAY</surname><given>ROBERT</given><born>08/23/1967</born><phone>603-555-0124</phone></holder>
    <address><street>142 KILN RD</street><city>SOUTHAM</city><zip>04412</zip></address>
    <invoice no="7089" date="04/20/2025" amount="55.25">Coffee grinder</invoice>
  </account>
  <account no="5070" revised="2024-12-15">
    <holder><surname>FAIRBROTHER</surname><given>MICHAEL</given><born>04/20/1965</born><phone>802-555-0147</phone></holder>
    <address><street>157 QUARRY LN</street><city>SOUTHAM</city><zip>04412</zip></address>
    <invoice no="7090" date="03/06/2025" amount="64.00">Backpack</invoice>
  </account>
  <account no="5071" revised="2024-05-13">
    <holder><surname>UNDERHILL</surname><given>IMANI</given><born>07/15/1987</born><phone>802-555-0163</phone></holder>
    <address><street>18 HARBOR AVE</street><city>SOUTHAM</city><zip>04412</zip></address>
    <invoice no="7091" date="01/23/2025" amount="98.50">Trail shoes</invoice>
  </account>
</accounts>
